tosca_definitions_version: tosca_2_0
description: Every section of a service, small.
metadata: {author: the shop team}
repositories:
  images: https://deploy:secret@images.example/
functions:
  slug: {signatures: [{arguments: [string], result: string}]}
artifact_types:
  Image: {file_ext: [img]}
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
    notifications:
      filled: {}
relationship_types:
  Uses:
    properties:
      pool: {type: integer, default: 1}
group_types:
  Frontends: {members: [Shop]}
policy_types:
  Backups: {}
node_types:
  Service:
    properties:
      workers: {type: integer, required: false, validation: {$less_than: [$value, 10]}}
    attributes:
      address: {type: string}
  Shop:
    derived_from: Service
    properties:
      workers: {default: 2}
      title: {type: string}
      contact: {type: string}
      quota: {type: Quota}
    requirements:
      - data: {capability: Store, relationship: Uses, count_range: [1, 2]}
  Stock:
    properties:
      engine: {type: string}
    attributes:
      last_snapshot: {type: string}
    capabilities:
      store: {type: Store}
    interfaces:
      upkeep: {type: Upkeep}
service_template:
  inputs:
    owner: {type: string}
  relationship_templates:
    pooled: {type: Uses, properties: {pool: 8}}
  node_templates:
    shop:
      type: Shop
      count: 2
      properties:
        title: Toys
        workers: 4
        contact: {$concat: [$get_input: owner, "@", $get_property: [stock, engine]]}
        quota: {daily: 100}
      requirements:
        - data: stock
        - data: {relationship: pooled, optional: true}
    stock:
      type: Stock
      properties:
        engine: postgres
      artifacts:
        disk: {type: Image, file: stock.img, repository: images}
      interfaces:
        upkeep:
          operations:
            snapshot: take.sh
          notifications:
            filled:
              outputs: {name: [SELF, last_snapshot]}
  groups:
    front: {type: Frontends, members: [shop]}
  policies:
    - nightly:
        type: Backups
        targets: [stock]
        triggers:
          when_full:
            event: upkeep.filled
            condition: {$equal: [$get_attribute: [stock, last_snapshot], none]}
            action: [inline: save]
  workflows:
    save:
      steps:
        take:
          target: stock
          activities: [call_operation: upkeep.snapshot, set_state: saved]
  outputs:
    url: {value: {$concat: ["https://", $get_attribute: [shop, address], /, $slug: [Toys]]}}
