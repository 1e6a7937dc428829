description: 12  # ! number-as-string
tosca_definitions_version: tosca_simple_yaml_1_3_0  # ! nonstandard-version version-not-first
metadata:
  owners: [a, b]  # ! non-string-metadata
  template_version: latest  # ! loose-version
  team: red
  team: blue  # ! repeated-metadata
dsl_definitions:
  unused: 1  # ! unanchored-definition
x-vendor: {anything: goes}  # ! vendor-keyname
group_types:  # ! empty-keyname
node_types:
  Thing:
    derived_from: tosca:Root
    proprties:  # ! misspelt-keyname
      size: {type: integer, required: no}
    attributes:
      - state_of: {type: string}  # ! list-for-map
  Other:
    derived_from: Root
    properties:
      a: {type: string, required: no}  # ! loose-boolean
      b: {type: list, required: false}
      c: {type: string, entry_schema: string, required: false}  # ! loose-schema
      d: {type: integer, required: false, validation: {$less_than: [$value, 3]}}  # ! keyname-of-other-version
      e: {description: no type}  # ! missing-keyname
      f: {type: integer, required: false, constraints: [greater_then: 1]}  # ! misspelt-keyname
      g: {type: bytes, required: false}  # ! type-of-other-version
    requirements:
      peer: {capability: Node, occurrences: [0, 1]}  # ! map-for-list
  Both:
    derived_from: Root
    requirements:
      - peer: {capability: Node, occurrences: [0, 1], required: false}  # ! conflicting-keynames
topology_template:
  node_templates:
    7:  # ! non-string-name
      type: Compute
      directives: select  # ! single-for-list
    thing:
      type: Thing
      type: Thing  # ! repeated-key
      directives: [frobnicate]  # ! unknown-directive
      properties: {size: 1, size: 2}  # ! duplicate-key
    typeless: {}  # ! missing-keyname
    listed: [a, b]  # ! wrong-shape
    tagged:
      type: !custom Thing  # ! unsupported-tag
    first: {copy: thing}
    second: {copy: first}  # ! copy-of-copy
    third: {copy: thinq}  # ! unknown-node
    flat:
      type: Compute
      capabilities:
        host: {num_cpus: 2}  # ! misspelt-keyname
