"""Codes, positions and findings, and the diagnostics that they become."""
