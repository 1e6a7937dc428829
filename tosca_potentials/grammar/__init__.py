"""Reads YAML trees into one syntax model. This is the only package that knows how the TOSCA versions are written."""
