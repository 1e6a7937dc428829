tosca_definitions_version: tosca_simple_yaml_1_3
repositories:
  shared: https://two.example  # ! redefined-repository
imports:
  - parts/library.yaml
  - parts/rival.yaml
  - parts/missing.yaml  # ! import-failed
node_types:
  Replaced: {derived_from: Compute}  # ! redefined-type
topology_template:
  node_templates:
    fine: {type: Sound}
    borrower: {type: Borrower}
    twice: {type: Twice}  # ! ambiguous-type
    silenced: {type: FromTheMissingFile}
