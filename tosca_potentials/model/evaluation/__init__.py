"""Evaluates the functions that read a service, at design time or over a run-time topology."""
