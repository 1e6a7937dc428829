"""Coverage-guided fuzzing of the readers: `python -m tests.fuzzing.fuzz_readers CORPUS_FOLDER -max_total_time=600`."""

import sys

import atheris

with atheris.instrument_imports(include=["tosca_potentials"]):
    import tosca_potentials as tp

    for name in ("validate", "to_json", "plan", "read_plan"):
        getattr(tp, name)

from tests.fuzzing.mutation import exercise


def one_input(data):
    origin = tp.Text(data)
    exercise(origin)
    try:
        tp.read_plan(origin)
    except tp.InvalidPlan as invalid:
        assert invalid.diagnostics


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
