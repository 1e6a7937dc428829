"""A small, seeded run of the structural fuzzer."""

import random
from pathlib import Path

import pytest

import tosca_potentials as tp
from tests.fuzzing.mutation import exercise, mutated, options_for

ROOT = Path(__file__).parents[2]
SEEDS = sorted(
    [
        *ROOT.glob("tests/data/graphs/*.yaml"),
        *ROOT.glob("tests/diagnostics/*.yaml"),
        *ROOT.glob("service_templates/*.yaml"),
    ]
)


@pytest.mark.parametrize("path", SEEDS, ids=lambda path: path.name)
def test_mutants_never_cause_a_fault(path):
    for seed in range(40):
        exercise(
            tp.Text(mutated(path.read_bytes(), random.Random(seed)), str(path.with_name("mutant.yaml"))),
            **options_for(path),
        )
