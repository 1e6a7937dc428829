tosca_definitions_version: tosca_simple_yaml_1_0
repositories:
  shared: https://one.example
imports:
  - base: parts/base.yaml  # ! import-from-entry
node_types:
  Sound:
    derived_from: Base
    properties:
      never_set: {type: list, entry_schema: Undefined, required: false}
  Unused:
    properties:
      size: {type: integer, default: large}  # ! unused-type-mistakes
  Borrower: {derived_from: Replacement}  # ! type-not-imported
  Replaced: {derived_from: Root}
  Twice: {derived_from: Root}
topology_template: {node_templates: {}}  # ! imported-topology
