"""Builds a service from its syntax, checking each template against its type. Start at `services.py`."""
