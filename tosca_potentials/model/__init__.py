"""Imports, namespaces and inheritance give types; types give checked templates."""
