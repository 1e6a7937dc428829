"""A small, seeded run of the structural fuzzer."""

import random
from pathlib import Path

import pytest
from mutation import exercise, mutated, options_for

import tosca_potentials as tp

ROOT = Path(__file__).parents[1]
SEEDS = sorted(
    [*ROOT.glob("tests/graphs/*.yaml"), *ROOT.glob("tests/diagnostics/*.yaml"), *ROOT.glob("service_templates/*.yaml")]
)


@pytest.mark.parametrize("path", SEEDS, ids=lambda path: path.name)
def test_mutants_never_cause_a_fault(path):
    for seed in range(40):
        exercise(
            tp.Text(mutated(path.read_bytes(), random.Random(seed)), str(path.with_name("mutant.yaml"))),
            **options_for(path),
        )
