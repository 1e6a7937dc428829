"""A plan tied to its design, so that values and paths can be read over it. `check` and `eval` share it."""
