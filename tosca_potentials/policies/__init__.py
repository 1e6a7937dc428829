"""The policies that plans must keep, as data."""
