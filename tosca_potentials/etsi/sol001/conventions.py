"""States what SOL 001 means in the ordinary concepts of the model, while a descriptor is analysed.

| SOL 001 | Becomes |
|---|---|
| profiles, levels and deltas | count rules |
| a CP of a VDU | a template that follows its VDU one to one |
| a subport of a trunk | one that follows the trunk, and shares its VM |
| a volume for each VM | a count rule, and a capability that takes one relationship |
| `virtual_compute`, with an inventory | a hosting assignment with an allocation |
| affinity rules | Colocate and Separate; between VNFs, ColocateParts and SeparateParts |
| a VNF or a nested service of a network service | a template with the directive `substitute` |
"""

from __future__ import annotations

from collections import defaultdict

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.affinity import as_rules, read_affinities
from tosca_potentials.etsi.sol001.counts import Size, counts_at
from tosca_potentials.etsi.sol001.hosts import properties_stated_in, require_hosts
from tosca_potentials.etsi.sol001.scaling import read_scaling
from tosca_potentials.etsi.sol001.stated import stated
from tosca_potentials.etsi.sol001.vdus import (
    LINK_REQUIREMENTS,
    binding_of,
    named_targets,
    ports_by_vdu,
    vdu_of_trunk,
    volumes_of,
)
from tosca_potentials.grammar.definitions import CountRange
from tosca_potentials.grammar.templates import CapabilityAssignmentSyntax, NodeTemplateSyntax, ServiceSyntax
from tosca_potentials.model.builders.build_context import BuildContext
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import CountRule, NodeTemplate, Service, Substitution
from tosca_potentials.model.types.definitions import RequirementDefinition, Type
from tosca_potentials.policies.rule_sets import Rules
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.conventions import Conventions
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.values.schemas import EMPTY_MAP, SCHEMAS


@frozen
class Sol001(Conventions):
    """The conventions for one descriptor, at one size and with one inventory."""

    size: Size = Size()  # noqa: RUF009 - it is immutable
    flavour: str | None = None
    """The one that is chosen for the file's one VNF, in place of what the file says."""
    inventory: tuple[Analysis, ...] | None = None

    def prepare(self, context: BuildContext, syntax: ServiceSyntax) -> None:
        module = context.service.module
        typed = [
            (template, node_type)
            for template in syntax.node_templates.values()
            if template and template.type and (node_type := module.lookup("node", template.type.text).type)
        ]
        for template, node_type in typed:
            if node_type.is_standard(*types.VOLUME) and _is_for_each_vm(context, template, node_type):
                _take_one_relationship(template, node_type)
        if any(node_type.is_standard(*types.VDU) for _, node_type in typed):
            return
        mappings = syntax.substitution_mappings
        described = module.lookup("node", mappings.node_type.text).type if mappings and mappings.node_type else None
        # With no mappings, an NS node is the very service that the file describes.
        part_types = (*types.VNF, *types.NETWORK_SERVICE) if described else types.VNF
        for template, node_type in typed:
            if node_type.is_standard(*part_types) and not (described and node_type.is_a(described)):
                template.directives = template.directives or ("substitute",)

    def leaves_open(self, node: NodeTemplate, definition: RequirementDefinition) -> bool:
        """What a descriptor does not connect is for whoever deploys it to connect, and is never guessed."""
        if node.type.is_standard(*types.VNF, *types.PNF, *types.NETWORK_SERVICE):
            return True
        return node.type.is_standard(*types.CP) and definition.name in (*LINK_REQUIREMENTS, "virtual_binding")

    def may_omit(self, node_type: Type, capability: str) -> bool:
        return capability == "virtual_compute" and node_type.is_standard(*types.COMPUTE_VDU)

    def complete(self, context: BuildContext) -> None:
        service = context.service
        _describe_its_vnf(service)
        scaling = read_scaling(service, context.evaluator)
        # Mistakes in levels are for `validate` and `plan` to report, which know how grave they are.
        for node, rule in counts_at(scaling, self.size, Findings()).items():
            _add_count(
                context,
                node,
                evolve(rule, is_followed=rule.origin == "vdu_profile" or node.type.is_standard(*types.VDU)),
            )
        _count_ports(service)
        _count_volumes(context)
        if self.inventory is not None:
            require_hosts(context, [file.service for file in self.inventory])

    def rules(self, matcher: Matcher, rules: Rules) -> Rules:
        service, server_properties = matcher.service, None
        if self.inventory is not None:
            server_properties = properties_stated_in([file.service for file in self.inventory])
        known = read_affinities(service, matcher.new_evaluator())
        lowered = [rule for affinity in known for rule in as_rules(affinity, server_properties)]
        followed = {affinity.policy for affinity in known} | set(types.policies_of_type(service, types.SIZING_POLICIES))
        affinities = types.policies_of_type(service, (*types.AFFINITY, *types.ANTI_AFFINITY))
        waiting = [policy for policy in affinities if policy not in followed]
        return evolve(
            rules,
            enforced=(*rules.enforced, *lowered),
            waiting=(*rules.waiting, *waiting),
            not_enforced=tuple(policy for policy in rules.not_enforced if policy not in {*followed, *waiting}),
        )

    def inside(self, node: NodeAt, evaluator: Evaluator) -> Sol001:
        """A part has the size that its profile states. What is asked of a file with no levels is asked of its one VNF."""
        part = node.template
        profile = stated(evaluator, part, "vnf_profile")
        level = (
            profile["instantiation_level"].text or stated(evaluator, part, "ns_profile")["ns_instantiation_level"].text
        )
        targets = profile["target_vnf_scale_level_info"].entries()
        scale = {aspect: info["scale_level"].integer or 0 for aspect, info in targets.items()}
        if self.size != Size() and part is sole_vnf(part.service):
            level, scale = self.size.level or level, scale | dict(self.size.scale)
        return Sol001(Size(level, tuple(scale.items())), inventory=self.inventory)


def sole_vnf(service: Service) -> NodeTemplate | None:
    """The one VNF of a file with no levels or aspects of its own, such as the entry of a package with flavours.

    A network service has none, even with one VNF: it states that VNF's flavour and level itself.
    """
    parts = types.parts_of(service)
    if (
        len(parts) != 1
        or types.nodes_of_type(service, types.ONLY_IN_A_SERVICE)
        or types.policies_of_type(service, (*types.LEVELS, *types.ASPECTS))
    ):
        return None
    return parts[0]


def is_for_one_vm(volume: NodeTemplate) -> bool:
    """Whether each VM gets its own instance of a volume."""
    capability = volume.capabilities.get("virtual_storage")
    return capability is not None and capability.occurrences is not None and capability.occurrences.upper == 1


def _is_for_each_vm(context: BuildContext, template: NodeTemplateSyntax, volume_type: Type) -> bool:
    definitions = volume_type.body
    if "virtual_storage" not in definitions.capabilities:
        return False
    written = template.properties.get("per_vnfc_instance")
    if written is None:
        return definitions.properties.defaults.get("per_vnfc_instance") is not False
    return context.evaluator.typed(written, SCHEMAS["boolean"], None, "property 'per_vnfc_instance'") is not False


def _take_one_relationship(volume: NodeTemplateSyntax, volume_type: Type) -> None:
    capability = volume.capabilities.get("virtual_storage")
    if capability is None:
        capability = CapabilityAssignmentSyntax()
        capability.written = volume.written
    defined = volume_type.body.capabilities["virtual_storage"].occurrences
    capability.occurrences = CountRange(min(defined.lower, 1) if defined else 0, 1)
    volume.capabilities = {**volume.capabilities, "virtual_storage": capability}


def _describe_its_vnf(service: Service) -> None:
    """A file with VDUs and one VNF describes that VNF, even if it has no substitution_mappings, as ONAP's have not."""
    vnfs = types.nodes_of_type(service, types.VNF)
    if service.substitution is None and len(vnfs) == 1 and types.nodes_of_type(service, types.VDU):
        service.substitution = Substitution(vnfs[0].type, vnfs[0].at, None, (), (), EMPTY_MAP, (), EMPTY_MAP)


def _add_count(context: BuildContext, node: NodeTemplate, rule: CountRule) -> None:
    """A count that is stated in TOSCA's own ways comes first. A Scale policy holds beside ETSI's."""
    rules = context.service.counts.get(node, [])
    if rule.lower < 0 or (rule.upper is not None and rule.lower > rule.upper):
        message = f"a template cannot have from {rule.lower} to {rule.upper} instances"
        context.findings.add("invalid-value", rule.at, message)
    if all(other.policy is not None for other in rules):
        context.service.counts[node] = [rule, *rules]


def _count_ports(service: Service) -> None:
    """Gives each VM one instance of each CP of its VDU. A subport that is bound to the VDU too is on its own VM's trunk."""
    for vdu, ports in ports_by_vdu(service).items():
        for port in ports:
            binding = binding_of(port)
            if binding is None or port in service.counts:
                continue
            assignment, bound_to = binding
            service.follows[port] = assignment
            for to_trunk, trunk in named_targets(port, "trunk_binding"):
                if bound_to is vdu and vdu_of_trunk(trunk) is vdu and trunk not in service.counts:
                    service.follows[port], service.shares_target[port] = to_trunk, assignment


def _count_volumes(context: BuildContext) -> None:
    """Gives a volume as many instances as all the VDUs that attach it have."""
    service = context.service
    users: dict[NodeTemplate, list[list[CountRule]]] = defaultdict(list)
    for vdu in types.nodes_of_type(service, types.VDU):
        for volume in filter(is_for_one_vm, volumes_of(vdu)):
            service.paired.add((vdu, "virtual_storage"))
            users[volume].append(service.counts.get(vdu) or [CountRule("count", 1, 1, vdu.at)])
    for volume, counts in users.items():
        lower = sum(max(rule.lower for rule in rules) for rules in counts)
        uppers = [min((rule.upper for rule in rules if rule.upper is not None), default=None) for rules in counts]
        upper = None if None in uppers else sum(filter(None, uppers))
        dependencies = tuple(dependency for rules in counts for rule in rules for dependency in rule.dependencies)
        if upper is None or lower <= upper:
            _add_count(context, volume, CountRule("per_vnfc_instance", lower, upper, volume.at, dependencies))
