"""Evaluates the functions that read a service or a run-time topology."""
