"""The versions of TOSCA. Later stages ask a dialect for the rules in which they differ, never for its number."""

from __future__ import annotations

from attrs import frozen

Versions = frozenset[str]
"""The versions in which something is standard, by their numbers."""


def between(first: str, last: str) -> Versions:
    """Returns the versions from one to another, with both included."""
    return frozenset(number for number in ("1.0", "1.1", "1.2", "1.3", "2.0") if first <= number <= last)


ALL = between("1.0", "2.0")
V1 = between("1.0", "1.3")
V2 = between("2.0", "2.0")
ONLY_1_0 = between("1.0", "1.0")
ONLY_1_3 = between("1.3", "1.3")
UP_TO_1_2 = between("1.0", "1.2")
FROM_1_1 = between("1.1", "2.0")
FROM_1_2 = between("1.2", "2.0")
FROM_1_3 = between("1.3", "2.0")
NEVER: Versions = frozenset()


@frozen(eq=False, repr=False)
class Dialect:
    """One value of `tosca_definitions_version` (TOSCA 2.0 §6.2, 1.3 §3.1). The defaults are the rules of 1.0."""

    name: str
    number: str
    profile: str | None = None
    """The bundled profile that files get without importing it."""
    default_count: tuple[int, int | None] = (1, 1)
    """The range of a requirement definition that states none."""
    tops_up_requirements: bool = True
    """Too few assignments are made up with an implicit one, and are not an error."""
    refinement_rules: bool = False
    """The standard says how definitions may be refined. Before that, a derived type could replace them."""
    replaces_clauses: bool = True
    """A refinement whose valid values all break the inherited constraints replaces them, as ETSI packages expect."""
    narrows_ranges: bool = False
    """A refined requirement must stay within its parent's range."""
    fixes_parameters: bool = False
    """An operation input with a `value` cannot be assigned."""
    follows_scaled_host: bool = True
    """A template hosted on a scaled one gets an instance on each."""
    substitutes_unasked: bool = True
    """A package's substituting templates apply without a directive, and get the outer node's properties."""
    checks_mapping_counts: bool = False
    """Requirement mappings must account for the count of the substituted requirement (TOSCA 2.0 §15.5.4)."""
    maps_to_constants: bool = False
    """A property may be mapped to a constant, and that is not deprecated."""
    dotted_prefixes: bool = True
    """`prefix.Type` means `prefix:Type`."""

    @property
    def is_legacy(self) -> bool:
        """Whether this is one of the versions 1.x."""
        return self.number in V1


TOSCA_1_3 = Dialect("tosca_simple_yaml_1_3", "1.3", "simple-1.3", refinement_rules=True)
TOSCA_2_0 = Dialect(
    "tosca_2_0",
    "2.0",
    default_count=(0, None),
    tops_up_requirements=False,
    refinement_rules=True,
    replaces_clauses=False,
    narrows_ranges=True,
    fixes_parameters=True,
    follows_scaled_host=False,
    substitutes_unasked=False,
    checks_mapping_counts=True,
    dotted_prefixes=False,
)
DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("tosca_simple_yaml_1_0", "1.0", "simple-1.0"),
        Dialect("tosca_simple_yaml_1_1", "1.1", "simple-1.1"),
        Dialect("tosca_simple_yaml_1_2", "1.2", "simple-1.2", maps_to_constants=True),
        TOSCA_1_3,
        Dialect("tosca_simple_profile_for_nfv_1_0", "1.0", "nfv-1.0"),
        TOSCA_2_0,
    )
}
STANDARD_NAMES = {
    **DIALECTS,
    **{
        f"http://docs.oasis-open.org/tosca/ns/simple/yaml/1.{minor}": DIALECTS[f"tosca_simple_yaml_1_{minor}"]
        for minor in range(4)
    },
    "tosca_simple_profile_for_nfv_1_0_0": DIALECTS["tosca_simple_profile_for_nfv_1_0"],
}
"""Every way in which a standard names a dialect."""
