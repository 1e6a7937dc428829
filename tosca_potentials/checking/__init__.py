"""Says whether a run-time topology agrees with its design, and so defines what a plan is.

It shares no code with the search. `auditing.py` lists the checks.
"""

from tosca_potentials.checking.auditing import Audit, audit, check_plan
from tosca_potentials.checking.objective import Objective

__all__ = ["Audit", "Objective", "audit", "check_plan"]
