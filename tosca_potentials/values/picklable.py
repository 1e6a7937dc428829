"""Lets a result that refers to a design be pickled."""

from __future__ import annotations


class PickledWithDesign:
    """A base for results that lead into a design, all of which their pickle then holds, with the inputs that were given."""

    __slots__ = ()

    def __reduce__(self) -> tuple[object, ...]:
        from tosca_potentials.values.pickling import reduced

        return reduced(self)
