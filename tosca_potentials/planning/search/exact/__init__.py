"""Solves one part exactly, with CP-SAT. Importing it imports OR-Tools."""
