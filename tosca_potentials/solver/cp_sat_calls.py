"""Runs CP-SAT, for the packer and for the models of a component, so that a search can be stopped."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor, wait

from ortools.sat.python import cp_model

from tosca_potentials.solver.work import Work

_SECONDS_BETWEEN_CHECKS = 0.02


def run_cp_sat(
    solver: cp_model.CpSolver, model: cp_model.CpModel, deterministic_time: float, work: Work
) -> tuple[cp_model.CpSolverStatus, bool]:
    """Solves a model, and returns its status and whether the deadline or the stop flag ended it. It charges no work."""
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 2
    solver.parameters.catch_sigint_signal = False
    solver.parameters.max_deterministic_time = deterministic_time
    is_stopped = False
    # The solver runs in another thread, so that this one can see a signal, and the deadline.
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(solver.solve, model)
        try:
            while not is_stopped and wait([running], _SECONDS_BETWEEN_CHECKS).not_done:
                is_stopped = work.must_stop()
        finally:
            while not running.done():
                solver.stop_search()
                wait([running], _SECONDS_BETWEEN_CHECKS)
    return running.result(), is_stopped
