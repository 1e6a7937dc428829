"""Improves a solution by undoing some of its decisions, and making them anew."""
