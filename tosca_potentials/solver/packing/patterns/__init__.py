"""The methods that work on patterns, which are whole contents of a bin, with prices on the items."""
