"""TOSCA values: their types, units and functions, and the checking of a value against its type."""
