tosca_definitions_version: tosca_simple_yaml_1_3
description: Every section of a topology, small.
data_types:
  Quota:
    properties:
      daily: {type: integer}
      burst: {type: integer, default: 5}
capability_types:
  Store: {}
interface_types:
  Upkeep:
    operations:
      snapshot: {}
group_types:
  Frontends: {members: [Shop]}
node_types:
  Service:
    properties:
      workers: {type: integer, required: false, constraints: [in_range: [1, 9]]}
    attributes:
      address: {type: string}
  Shop:
    derived_from: Service
    properties:
      workers: {default: 2}
      title: {type: string, constraints: [pattern: "[A-Z].*"]}
      contact: {type: string}
      quota: {type: Quota}
    requirements:
      - data: {capability: Store}
  Stock:
    properties:
      engine: {type: string}
    capabilities:
      store: {type: Store}
    requirements:
      - disk: {capability: Store}
    interfaces:
      upkeep: {type: Upkeep}
  Business:
    properties:
      edition: {type: string}
      owner: {type: string}
    capabilities:
      store: Store
    requirements:
      - disk: Store
topology_template:
  inputs:
    owner: {type: string, default: sales}
  substitution_mappings:
    node_type: Business
    properties: {edition: basic, owner: [owner]}
    capabilities: {store: [stock, store]}
    requirements: {disk: [stock, disk]}
  node_templates:
    shop:
      type: Shop
      occurrences: [1, UNBOUNDED]
      properties:
        title: Toys
        workers: 4
        contact: {concat: [get_input: owner, "@", get_property: [stock, engine]]}
        quota: {daily: 100}
      requirements:
        - data: stock
    stock:
      type: Stock
      properties:
        engine: postgres
      interfaces:
        upkeep:
          inputs:
            reader: {get_attribute: [SELF, disk, anything]}
          operations:
            snapshot: take.sh
  groups:
    front: {type: Frontends, members: [shop]}
  workflows:
    save:
      steps:
        take:
          target: stock
          filter: [engine: [equal: postgres]]
          activities: [call_operation: upkeep.snapshot]
  outputs:
    url: {value: {get_attribute: [shop, address]}}
