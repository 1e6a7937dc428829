"""The exit statuses of all commands. docs/command-line.md explains them to users."""

SUCCESS = 0
FAILURE = 1
"""The input is invalid, there is no whole plan, or the result could not be written."""
WRONG_USAGE = 2
UNDECIDED = 3
"""The search ended with no plan, and no proof that there is none."""
INTERRUPTED = 130
PIPE_CLOSED = 141

BY_PLAN_STATUS = {
    "optimal": SUCCESS,
    "feasible": SUCCESS,
    "partial": FAILURE,
    "infeasible": FAILURE,
    "unknown": UNDECIDED,
}
