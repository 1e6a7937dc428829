"""States a design as a problem for the solver, and writes a solution or a conflict down as a plan."""
