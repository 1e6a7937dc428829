"""Reads the policies that plans must keep as rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import Policy, Service
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.policies.names import NameResolver
from tosca_potentials.policies.rule_sets import Rules
from tosca_potentials.policies.rules import (
    Avoid,
    Beside,
    Budget,
    Colocate,
    Cost,
    DomainKind,
    Prefer,
    Reserve,
    Rule,
    Separate,
    Via,
)
from tosca_potentials.policies.selectors import Selector
from tosca_potentials.source.tree import Map, Scalar, Seq
from tosca_potentials.values.data import FrozenMap, dependencies_of, describe, is_invalid
from tosca_potentials.values.narrowing import (
    as_boolean,
    as_integer,
    as_map,
    as_number,
    as_optional_string,
    as_string,
    as_strings,
)
from tosca_potentials.values.scalars import BadValue, Quantity, exact


def read_rules(
    service: Service, inventory: Sequence[Service] | None, findings: Findings, policy_files: Sequence[Service] = ()
) -> Rules:
    """Returns the rules of a service or an inventory file, and then those of the files of policies that join it.

    `inventory` is None if none is given.
    """
    names = NameResolver(service, inventory, findings)
    enforced, waiting, not_enforced = [], [], []
    for file in (service, *policy_files):
        reader = _RuleReader(file.module, names, findings)
        for policy in file.policies:
            read = reader.method_for(policy.type)
            values = tuple(policy.properties.values())
            if file is service:
                members = Selector(policy.nodes)
            else:
                members = names.selector([(name.text, name.at) for name in policy.target_names], file.module)
            if read is None:
                if not policy.type.is_standard("potentials/Scale"):
                    not_enforced.append(policy)
            elif dependencies_of(values):
                if not is_invalid(values):
                    waiting.append(policy)
            elif rule := read(policy, members):
                enforced.append(rule)
    return Rules(
        tuple(enforced), tuple(waiting), tuple(not_enforced), tuple(names.inner_names), tuple(names.node_types)
    )


def place_of(policy: Policy, keyname: str, entry: str | int | None = None) -> Span:
    """Returns where a property of a policy is written, or one key or item of it."""
    written = policy.properties.expression(keyname)
    if isinstance(written, Map) and isinstance(entry, str) and entry in written.entries:
        return written.entries[entry].key_at
    if isinstance(written, Seq) and isinstance(entry, int) and entry < len(written.items):
        return written.items[entry].at
    return written.at if written else policy.at


_ReadRule = Callable[[Policy, Selector], Rule | None]


class _RuleReader:
    """Has one method for each policy type. A method returns None for a policy whose mistake it has reported."""

    def __init__(self, module: Module, names: NameResolver, findings: Findings) -> None:
        """`module` is the file that the policies are written in."""
        self._module = module
        self._names = names
        self._findings = findings
        self._methods: dict[Type, _ReadRule | None] = {}

    def method_for(self, policy_type: Type) -> _ReadRule | None:
        """Returns the method that reads policies of this type, if plans must keep them."""
        if policy_type not in self._methods:
            by_name: dict[str, _ReadRule] = {
                "potentials/Separate": self._separate,
                "potentials/Colocate": self._colocate,
                "potentials/Avoid": self._avoid,
                "potentials/Beside": self._beside,
                "potentials/Prefer": self._prefer,
                "potentials/Reserve": self._reserve,
                "potentials/Cost": self._cost,
                "potentials/Budget": self._budget,
            }
            methods = (method for name, method in by_name.items() if policy_type.is_standard(name))
            self._methods[policy_type] = next(methods, None)
        return self._methods[policy_type]

    def _separate(self, policy: Policy, members: Selector) -> Rule:
        limit = as_integer(policy.properties["max_per_domain"])
        return Separate(policy, members, domain=self._domain(policy), strict=_is_strict(policy), max_per_domain=limit)

    def _colocate(self, policy: Policy, members: Selector) -> Rule:
        return Colocate(policy, members, domain=self._domain(policy), strict=_is_strict(policy))

    def _avoid(self, policy: Policy, members: Selector) -> Rule:
        others, listed = self._listed(policy, "others"), as_strings(policy.properties.get("others", ()))
        is_empty = "others" in policy.properties and not listed
        if is_empty or (others.is_local and others.templates and set(others.templates) <= set(members.templates)):
            message = f"policy '{policy.name}' has no 'others' that are not its members, so it keeps nothing away"
            self._findings.add("no-targets", policy.at, message, "to keep its members apart, use Separate")
        return Avoid(
            policy,
            members,
            domain=self._domain(policy),
            strict=_is_strict(policy),
            others=others,
            max_per_domain=as_integer(policy.properties["max_per_domain"]),
        )

    def _beside(self, policy: Policy, members: Selector) -> Rule:
        others = self._listed(policy, "others")
        return Beside(policy, members, domain=self._domain(policy), strict=_is_strict(policy), others=others)

    def _prefer(self, policy: Policy, members: Selector) -> Rule:
        ranks = []
        for key, rank in as_map(policy.properties.get("nodes", FrozenMap())).items():
            name = as_string(key)
            listed = self._names.selector([(name, place_of(policy, "nodes", name))], self._module)
            ranks.append((listed, as_integer(rank)))
        return Prefer(policy, members, ranks=tuple(ranks), strict=_is_strict(policy), via=_via_of(policy))

    def _reserve(self, policy: Policy, members: Selector) -> Rule:
        admitted = self._listed(policy, "for") if "for" in policy.properties else None
        traits = as_strings(policy.properties.get("traits", ()))
        return Reserve(policy, members, admitted=admitted, traits=traits, via=_via_of(policy))

    def _cost(self, policy: Policy, members: Selector) -> Rule | None:
        amount, path = policy.properties.get("per_instance"), _property_of(policy)
        try:
            if (amount is None) == (path is None):
                raise BadValue("it needs either 'per_instance' or 'property'")
            per_instance = None if amount is None else exact(as_number(amount))
        except BadValue as error:
            self._findings.add("invalid-policy", policy.at, f"policy '{policy.name}' gives no cost: {error}")
            return None
        return Cost(policy, members, per_instance=per_instance, property=path)

    def _budget(self, policy: Policy, members: Selector) -> Rule | None:
        if "max" not in policy.properties:
            return None
        limit, path = policy.properties["max"], _property_of(policy)
        if isinstance(limit, bool) or not isinstance(limit, int | float | str | Quantity):
            message = (
                f"'max' of policy '{policy.name}' must be a number or an amount with a unit, but is {describe(limit)}"
            )
            self._findings.add("invalid-policy", place_of(policy, "max"), message)
            return None
        return Budget(policy, members if policy.target_names else Selector(everything=True), max=limit, property=path)

    def _listed(self, policy: Policy, keyname: str) -> Selector:
        """Returns the selector for the names that a property of a policy lists."""
        names = as_strings(policy.properties.get(keyname, ()))
        places = [(name, place_of(policy, keyname, position)) for position, name in enumerate(names)]
        return self._names.selector(places, self._module)

    def _domain(self, policy: Policy) -> DomainKind:
        values, node_type = policy.properties, None
        if "property" in values and "node_type" in values:
            message = f"policy '{policy.name}' takes 'property' or 'node_type', not both"
            self._findings.add("invalid-policy", policy.at, message)
        if "node_type" in values:
            at = place_of(policy, "node_type")
            name = Scalar(as_string(values["node_type"]), False, at, at)
            node_type = self._module.resolve("node", name, self._findings)
            if node_type.mistake:
                self._findings.keep(node_type.mistake)
        return DomainKind(_via_of(policy), _property_of(policy), node_type)


def _property_of(policy: Policy) -> str | None:
    return as_optional_string(policy.properties.get("property"))


def _via_of(policy: Policy) -> Via:
    return as_strings(policy.properties["via"]) if "via" in policy.properties else None


def _is_strict(policy: Policy) -> bool:
    return as_boolean(policy.properties["strict"])
