"""States a design as a problem for the solver. `compiler.py` has the order of the steps."""
