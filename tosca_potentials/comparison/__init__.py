"""Finds what changed in meaning between two designs.

Each design is reduced to an outline: a tree with the keys of the graph's JSON, without what is only spelling.
The outlines are compared key by key, and the potentials are compared set by set. Start at designs.py.
"""
