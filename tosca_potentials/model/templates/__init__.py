"""Builds the templates of a service, and checks them against their types."""
