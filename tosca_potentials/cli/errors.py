"""The ways in which a command ends early. `main` gives each its message and exit status."""


class UsageError(Exception):
    """The arguments make no sense together."""


class OutputFailed(Exception):
    """The result could not be made or written."""


class PipeClosed(Exception):
    """Whoever was reading standard output has stopped."""
