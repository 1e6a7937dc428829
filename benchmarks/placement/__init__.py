"""Placement problems for the planner: each family is written as TOSCA, planned in a fresh process, and verified here.

No data is kept in this repository. The docstring of each family names its source, licence and credit.
"""
