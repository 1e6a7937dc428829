"""The errors for a result that cannot be shown as it was asked for."""

from __future__ import annotations

from collections.abc import Collection

from tosca_potentials.diagnostics.suggestions import closest, did_you_mean
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.export.terminal import printable


class UnknownName(LookupError):
    """A node, instance, requirement or type that was asked about does not exist."""

    @classmethod
    def among(cls, message: str, name: str, known: Collection[str]) -> UnknownName:
        """Makes the error, and adds to its message the known name that was probably meant, or else a list of them."""
        if hint := closest(name, known):
            message = did_you_mean(message, hint)
        elif known:
            message += f"; there {'is' if len(known) == 1 else 'are'} {quoted_list(known)}"
        return cls(printable(message))


class CannotDraw(RuntimeError):
    """Graphviz is not installed, or failed."""
