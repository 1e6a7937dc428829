"""Mends a previous packing, with as few moves as it can."""
