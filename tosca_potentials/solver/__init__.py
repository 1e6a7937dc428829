"""Solves placement problems. It knows nothing of TOSCA."""
