"""States the open decisions of a state as an integer program, and solves that with OR-Tools' CP-SAT."""
