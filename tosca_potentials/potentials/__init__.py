"""Matching: target sets, the reasons for a miss, and the graph."""
