"""Types, and the definitions that they hold once inheritance is applied."""
