"""Short ways to write a service and to read its plan."""

import textwrap

import tosca_potentials as tp

TYPES = """\
tosca_definitions_version: tosca_2_0
imports: [{profile: "potentials:1.0", namespace: p}]
capability_types:
  Hosting:
    properties:
      cpus: {type: float, required: false}
      memory: {type: "p:Size", required: false}
  Feature:
    properties:
      target-count: {type: integer, required: false}
relationship_types:
  Uses:
    properties:
      lane: {type: integer, required: false}
node_types:
  Node:
    properties:
      zone: {type: string, required: false}
      price: {type: float, required: false}
    attributes:
      state: {type: string}
    capabilities:
      feature: Feature
    requirements:
      - host: {capability: Hosting, count_range: [0, 1]}
      - uses: {capability: Feature, relationship: Uses}
  Site:
    derived_from: Machine
    properties:
      zone: {type: string, required: true}
  Machine:
    derived_from: Node
    capabilities:
      host: Hosting
"""


def section(name, text):
    return f"  {name}:\n{textwrap.indent(textwrap.dedent(text), '    ')}\n" if text else ""


def service(nodes, policies="", inputs=""):
    body = section("inputs", inputs) + section("node_templates", nodes) + section("policies", policies)
    return f"{TYPES}service_template:\n{body}"


def graph_of(nodes, policies="", inputs="", **options):
    return tp.load(tp.Text(service(nodes, policies, inputs), "service.yaml"), **options)


def targets(plan, requirement="uses"):
    found = {}
    for each in plan.relationships:
        if each.requirement == requirement:
            found.setdefault(each.source, []).append(each.target)
    return found
