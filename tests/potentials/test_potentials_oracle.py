"""On random hierarchies and templates, the potentials are those of a naive matcher that tries every pair."""

import json
import operator
import random

import pytest

import tosca_potentials as tp

OPERATORS = {
    "equal": operator.eq,
    "less_than": operator.lt,
    "less_or_equal": operator.le,
    "greater_than": operator.gt,
    "greater_or_equal": operator.ge,
    "valid_values": lambda value, allowed: value in allowed,
}
UNKNOWN = "unknown"


def maybe(rng, chance, make):
    return make() if rng.random() < chance else None


def hierarchy(rng, letter, count):
    return {
        f"{letter}{n}": maybe(rng, 0.75, lambda n=n: f"{letter}{rng.randrange(n)}") if n else None for n in range(count)
    }


def random_clause(rng, logic, depth=0):
    if logic and depth < 2 and rng.random() < 0.4:
        name = rng.choice(["and", "or", "not", "xor"])
        return name, [random_clause(rng, logic, depth + 1) for _ in range(1 if name == "not" else 2)]
    name = rng.choice(list(OPERATORS))
    if name == "valid_values":
        return name, "level", rng.sample(range(5), 2), False
    operand = rng.choice([rng.randrange(5), rng.randrange(5), "source"])
    return name, "level", operand, logic and rng.random() < 0.3


class Design:
    """Plain data, which is both written out as TOSCA and matched naively."""

    def __init__(self, seed, modern):
        self.rng = rng = random.Random(seed)
        self.modern = modern
        self.parents = hierarchy(rng, "C", 4) | hierarchy(rng, "R", 3) | hierarchy(rng, "N", 5)
        self.capability_types, self.relationship_types, self.node_types = (
            [name for name in self.parents if name[0] == letter] for letter in "CRN"
        )
        self.limits = {}
        for name in self.capability_types:
            self.limit(name, "sources", self.node_types)
            if modern:
                self.limit(name, "relationships", self.relationship_types)
        for name in self.relationship_types:
            self.limit(name, "capabilities", self.capability_types)
            if modern:
                self.limit(name, "targets", self.node_types)
                self.limit(name, "sources", self.node_types)
        self.capabilities = {
            name: {f"{name}_c{n}": rng.choice(self.capability_types) for n in range(rng.randint(0, 2))}
            for name in self.node_types
        }
        self.requirements = {
            name: {f"{name}_r{n}": self.definition() for n in range(rng.randint(0, 2))} for name in self.node_types
        }
        self.nodes = {f"t{n}": self.node() for n in range(rng.choice([4, 10, 30]))}
        self.group = rng.sample(list(self.nodes), 3)
        for node in self.nodes.values():
            definitions = self.inherited(self.requirements, node["type"]).items()
            node["assignments"] = [
                (name, self.assignment(each)) for name, each in definitions for _ in range(rng.choice([0, 0, 1, 2]))
            ]

    def lineage(self, name):
        return [name, *self.lineage(self.parents[name])] if name else []

    def is_a(self, name, *others):
        return any(other in self.lineage(name) for other in others)

    def inherited(self, table, name):
        return {key: value for ancestor in reversed(self.lineage(name)) for key, value in table[ancestor].items()}

    def allowed(self, name, kind):
        return next((self.limits[each, kind] for each in self.lineage(name) if (each, kind) in self.limits), None)

    def limit(self, name, kind, choices):
        above = self.allowed(name, kind)
        choices = [each for each in choices if above is None or self.is_a(each, *above)]
        if self.rng.random() < 0.2:
            self.limits[name, kind] = self.rng.sample(choices, min(2, len(choices)))

    def derived(self, base, choices):
        return self.rng.choice([each for each in choices if base is None or self.is_a(each, base)])

    def definition(self):
        rng = self.rng
        return {
            "capability": rng.choice(self.capability_types[:2]),
            "node": maybe(rng, 0.2, lambda: rng.choice(self.node_types)),
            "relationship": maybe(rng, 0.7, lambda: rng.choice(self.relationship_types)),
            "filter": maybe(rng, 0.2 * self.modern, lambda: random_clause(rng, True)),
            "mandatory": rng.random() < 0.5,
        }

    def value(self):
        return self.rng.choice([None, UNKNOWN, *range(5), *range(5)])

    def node(self):
        of_type = self.rng.choice(self.node_types)
        slots = {name: self.value() for name in self.inherited(self.capabilities, of_type)}
        return {"type": of_type, "level": self.value(), "slots": slots, "count": self.rng.choice([None, None, 1, 3])}

    def assignment(self, definition):
        rng = self.rng
        target = rng.choice(
            [None, None, None, "group", rng.choice(list(self.nodes)), self.derived(definition["node"], self.node_types)]
        )
        return {
            "node": target,
            "capability": maybe(rng, 0.2, lambda: self.derived(definition["capability"], self.capability_types)),
            "relationship": maybe(rng, 0.2, lambda: self.derived(definition["relationship"], self.relationship_types)),
            "filter": maybe(rng, 0.5, lambda: random_clause(rng, self.modern)),
            "allocation": maybe(rng, 0.2, lambda: rng.randrange(4)),
        }

    # The oracle.

    def holds(self, clause, source, target):
        """True, False or None for unknown."""
        name = clause[0]
        if name in OPERATORS:
            _, _, operand, mirrored = clause
            pair = [target["level"], source["level"] if operand == "source" else operand]
            if None in pair:
                return False
            return None if UNKNOWN in pair else OPERATORS[name](*(pair[::-1] if mirrored else pair))
        parts = [self.holds(part, source, target) for part in clause[1]]
        if name == "and" and False in parts:
            return False
        if name == "or" and True in parts:
            return True
        return (
            None
            if None in parts
            else {"and": True, "or": False, "not": not parts[0], "xor": parts[0] != parts[-1]}[name]
        )

    def verdict(self, source_name, definition, assignment, target_name, capability):
        source, target = self.nodes[source_name], self.nodes[target_name]
        offered = self.inherited(self.capabilities, target["type"])[capability]
        named = assignment.get("node")
        relationship = assignment.get("relationship") or definition["relationship"]
        limits = [
            (source["type"], self.allowed(offered, "sources")),
            (relationship, self.allowed(offered, "relationships")),
            (offered, self.allowed(relationship, "capabilities")),
            (target["type"], self.allowed(relationship, "targets")),
            (source["type"], self.allowed(relationship, "sources")),
            (offered, [assignment.get("capability") or definition["capability"]]),
            (target["type"], definition["node"] and [definition["node"]]),
        ]
        tests = [self.is_a(actual, *allowed) for actual, allowed in limits if allowed]
        tests.append(
            named in (None, target_name)
            or self.is_a(target["type"], named)
            or (named == "group" and target_name in self.group)
        )
        tests.append(target_name != source_name or named == source_name or (source["count"] or 1) > 1)
        tests += [
            self.holds(clause, source, target) for clause in (definition["filter"], assignment.get("filter")) if clause
        ]
        if assignment.get("allocation") is not None:
            slots = target["slots"][capability]
            tests.append(None if slots == UNKNOWN else slots is not None and slots >= assignment["allocation"])
        return False if False in tests else None if None in tests else True

    def potentials(self, source_name, requirement):
        source = self.nodes[source_name]
        definition = self.inherited(self.requirements, source["type"])[requirement]
        assignments = [each for name, each in source["assignments"] if name == requirement] or [{}] * definition[
            "mandatory"
        ]
        for target_name, target in self.nodes.items():
            for capability in target["slots"]:
                verdicts = [
                    self.verdict(source_name, definition, each, target_name, capability) for each in assignments
                ]
                if True in verdicts or None in verdicts:
                    yield target_name, capability, True not in verdicts

    # The same design as TOSCA.

    def written_filter(self, clause):
        if clause is None:
            return None
        if clause[0] not in OPERATORS:
            return {f"${clause[0]}": [self.written_filter(part) for part in clause[1]]}
        name, read, operand, mirrored = clause
        if not self.modern:
            return {
                "properties": [{read: {name: {"get_property": ["SELF", read]} if operand == "source" else operand}}]
            }
        pair = [
            {"$get_property": ["SELF", "TARGET", read]},
            {"$get_property": ["SELF", "SOURCE", read]} if operand == "source" else operand,
        ]
        return {f"${name}": pair[::-1] if mirrored else pair}

    def written_values(self, name, value):
        return present({name: {"$get_input" if self.modern else "get_input": "later"} if value == UNKNOWN else value})

    def written_type(self, name):
        keynames = {
            "sources": "valid_source_node_types" if self.modern else "valid_source_types",
            "relationships": "valid_relationship_types",
        }
        keynames |= {
            "capabilities": "valid_capability_types" if self.modern else "valid_target_types",
            "targets": "valid_target_node_types",
        }
        written = {"derived_from": self.parents[name]} | {
            keyname: self.limits.get((name, kind)) for kind, keyname in keynames.items()
        }
        if name[0] != "R" and not self.parents[name]:
            written["properties"] = {"level" if name[0] == "N" else "slots": {"type": "integer", "required": False}}
        if name[0] == "N":
            written["capabilities"] = self.capabilities[name]
            written["requirements"] = [
                {
                    requirement: self.written_common(each)
                    | {"count_range" if self.modern else "occurrences": [int(each["mandatory"]), "UNBOUNDED"]}
                }
                for requirement, each in self.requirements[name].items()
            ]
        return present(written)

    def written_common(self, each):
        written = {key: each[key] for key in ("capability", "node", "relationship")}
        allocation = present({"slots": each.get("allocation")}) or None
        return present(written | {"node_filter": self.written_filter(each["filter"]), "allocation": allocation})

    def written_node(self, node):
        return present(
            {
                "type": node["type"],
                "count" if self.modern else "instance_count": node["count"],
                "properties": self.written_values("level", node["level"]),
                "capabilities": {
                    name: {"properties": self.written_values("slots", value)} for name, value in node["slots"].items()
                },
                "requirements": [{name: self.written_common(each)} for name, each in node["assignments"]],
            }
        )

    def text(self):
        service = {
            "inputs": {"later": {"type": "integer"}},
            "node_templates": {name: self.written_node(node) for name, node in self.nodes.items()},
            "groups": {"group": {"type": "Pool", "members": self.group}},
        }
        document = {
            "tosca_definitions_version": "tosca_2_0" if self.modern else "tosca_simple_yaml_1_3",
            "group_types": {"Pool": {}},
        }
        for kind in ("capability", "relationship", "node"):
            document[f"{kind}_types"] = {name: self.written_type(name) for name in getattr(self, f"{kind}_types")}
        return json.dumps(document | {"service_template" if self.modern else "topology_template": service}, indent=1)


def present(fields):
    return {name: value for name, value in fields.items() if value is not None}


def graph_of(text):
    try:
        return tp.load(tp.Text(text))
    except tp.InvalidTemplate as invalid:
        assert invalid.graph is not None, invalid
        return invalid.graph


@pytest.mark.parametrize("modern", [False, True], ids=["1.3", "2.0"])
@pytest.mark.parametrize("first_seed", range(0, 200, 50))
def test_potentials_equal_those_of_a_naive_matcher(modern, first_seed):
    total = 0
    for seed in range(first_seed, first_seed + 50):
        design = Design(seed, modern)
        graph = graph_of(design.text())
        for name, node in graph.nodes.items():
            for requirement in node.requirements.values():
                found = [(each.node.name, each.capability.name, each.conditional) for each in requirement.potentials]
                assert found == list(design.potentials(name, requirement.name)), (seed, name, requirement.name)
                assert len(requirement.potentials) == len(found)
                total += len(found)
    assert total > 500


@pytest.mark.parametrize("seed", range(20))
def test_target_sets_of_the_json_say_the_same_as_its_expansion(seed):
    document = json.loads(tp.to_json(graph_of(Design(seed, True).text()), expand=True))
    for name, node in document["nodes"].items():
        for requirement in node["requirements"].values():
            members = {
                tuple(member)
                for assignment in requirement["assignments"]
                for key in ("targets", "conditional_targets")
                for member in document["target_sets"].get(assignment[key], [])
                if not (assignment["excludes_self"] and member[0] == name)
            }
            assert members == {(each["node"], each["capability"]) for each in requirement["potentials"]}
