tosca_definitions_version: tosca_2_0
data_types:
  Word:
    derived_from: string
    properties: {length: {type: integer}}  # ! invalid-type
  Hollow: {}  # ! loose-definition
  Weight:
    derived_from: scalar
    units: {kg: 1000}  # ! invalid-type
  Small:
    derived_from: integer
    validation: {$in_range: [$value, [0, 9]]}  # ! function-of-other-version
  Positive:
    derived_from: integer
    validation: {$greater_than: 0}  # ! loose-argument
  Odd:
    derived_from: integer
    validation: {$greater_than: [$value, many]}  # ! invalid-function
  Code:
    derived_from: string
    validation: {$matches: [$value, "(unclosed"]}  # ! invalid-function
capability_types:
  Power: {valid_source_node_types: [Lamp]}
  Mains: {derived_from: Power, valid_source_node_types: [Base]}  # ! illegal-refinement
  Light: {}
interface_types:
  Switch:
    operations: {turn_on: {}}
node_types:
  Hen: {derived_from: Egg}
  Egg: {derived_from: Hen}  # ! cycle
  Orphan:
    derived_from: Bse  # ! unknown-type
    properties: {inherited: {default: 1}}
  Base:
    properties:
      watts: {type: integer, default: 5}
      plug: {type: string, value: euro}
      colour: {type: string}
    capabilities: {light: Light}
    requirements:
      - power: {capability: Power, count_range: [0, 1]}
    interfaces:
      switch: {type: Switch}
  Lamp:
    derived_from: Base
    properties:
      watts: {type: string}  # ! illegal-refinement
      plug: {value: uk}  # ! illegal-refinement
      colour: {required: false}  # ! loose-refinement
      size: {type: scalar-unit.size, default: large}  # ! type-of-other-version invalid-value
    capabilities:
      light: Power  # ! illegal-refinement
    requirements:
      - power: {count_range: [0, 2]}  # ! illegal-refinement
      - power: {capability: Power}  # ! duplicate-name
    interfaces:
      switch:
        operations:
          turn_om: on.sh  # ! unknown-operation
          dim: dim.sh  # ! undeclared-operation
      swich: {}  # ! unknown-interface
      maintenance: {}  # ! undeclared-interface
