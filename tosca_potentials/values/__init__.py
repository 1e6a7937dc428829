"""Data types, units, expressions and their evaluation."""
