tosca_definitions_version: tosca_2_0
description: Directives, names that wait for an input, filters that read each other, and what stays open.
capability_types:
  Slot: {}
node_types:
  Machine:
    properties:
      rack: {type: string}
    attributes:
      load: {type: float}
    capabilities:
      slot: Slot
  Replica:
    requirements:
      - machine: {capability: Slot, count_range: [1, 1]}
service_template:
  inputs:
    where: {type: string}
  node_templates:
    east: {type: Machine, properties: {rack: east}}
    west: {type: Machine, properties: {rack: west}}
    rented: {type: Machine, properties: {rack: far}, capabilities: {slot: {directives: [external]}}}
    leader:
      type: Replica
      requirements:
        - machine:
            node: east
            node_filter:
              $not: [$equal: [$get_property: [SELF, TARGET, rack], $get_property: [standby, RELATIONSHIP, machine, TARGET, rack]]]
    standby:
      type: Replica
      requirements:
        - machine:
            node_filter:
              $not: [$equal: [$get_property: [SELF, TARGET, rack], $get_property: [leader, RELATIONSHIP, machine, TARGET, rack]]]
    idle:
      type: Replica
      requirements:
        - machine: {node_filter: {$less_than: [$get_attribute: [SELF, TARGET, load], 0.5]}}
    told:
      type: Replica
      requirements:
        - machine: {node: {$get_input: where}}
    abroad:
      type: Replica
      requirements:
        - machine: {directives: [external]}
