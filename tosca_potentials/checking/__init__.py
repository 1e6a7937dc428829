"""Says whether a run-time topology agrees with its design, and so defines what a plan is.

It shares no code with the search. `auditing.py` lists the checks.
"""

from tosca_potentials.checking.auditing import Audit, audit, check_plan
from tosca_potentials.checking.objective import Objective
from tosca_potentials.checking.stated_figures import check_totals

__all__ = ["Audit", "Objective", "audit", "check_plan", "check_totals"]
