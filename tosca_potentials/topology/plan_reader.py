"""Reads a plan, or a topology that another tool wrote, from its JSON or YAML."""

from __future__ import annotations

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.topology.plan_migrations import OLDEST_VERSION, migrate
from tosca_potentials.topology.plans import FORMAT, PLAN_SHAPE, VERSION, Plan
from tosca_potentials.topology.shapes import ShapeError
from tosca_potentials.values.data_files import DataSpan, read_data_file


def parse_plan(source: Source) -> Plan:
    """Returns the plan in a file, or raises FindingError. Whether its names are those of a design is left to `check`."""
    root = DataSpan(read_data_file(source))
    _check_format(root)
    content = {key: value for key, value in root.document.data.items() if key not in ("format", "version")}
    try:
        return Plan(**PLAN_SHAPE.fields_of(migrate(content, _version_of(root))), at=root)
    except ShapeError as error:
        raise FindingError(error.code, root.inside(*error.path), str(error)) from None


def _check_format(root: DataSpan) -> None:
    """Raises FindingError for a file that is something else than a plan."""
    data = root.document.data
    if type(data) is not dict:
        found = "empty" if data is None else "not a map"
        raise _invalid(root, f"this is not a plan: the file is {found}, and a plan has 'instances' and 'relationships'")
    stated = data.get("format", FORMAT)
    if stated != FORMAT:
        is_ours = stated in ("tosca-potentials/graph", "tosca-potentials/report")
        found = f"'{stated}'" if is_ours else "another"
        raise _invalid(root.inside("format"), f"this is not a plan: its format is {found}, not '{FORMAT}'")
    if "tosca_definitions_version" in data:
        raise _invalid(root.inside("tosca_definitions_version"), "this is a TOSCA file, not a plan")
    if not data.keys() & {"format", "instances", "relationships"}:
        raise _invalid(root, "this is not a plan: it has neither 'instances' nor 'relationships'")


def _version_of(root: DataSpan) -> int:
    """Returns the version of the format that the file is in. One that states none is in the current version."""
    version, at = root.document.data.get("version"), root.inside("version")
    if version is None:
        return VERSION
    if type(version) is not int:
        raise _invalid(at, "'version' of a plan must be an integer")
    if not OLDEST_VERSION <= version <= VERSION:
        message = f"the plan is in version {version} of the format, but only {OLDEST_VERSION} to {VERSION} can be read"
        raise _invalid(at, f"{message}; a newer tosca-potentials wrote it" if version > VERSION else message)
    return version


def _invalid(at: DataSpan, message: str) -> FindingError:
    return FindingError("invalid-plan", at, message)
