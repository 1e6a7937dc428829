tosca_definitions_version: tosca_2_0
repositories:
  images: https://images.example
artifact_types:
  Image: {}
data_types:
  Contact:
    properties:
      name: {type: string}
      phone: {type: string, required: false}
group_types:
  Region: {properties: {region: {type: string}}}
functions:
  halve: {signatures: [{arguments: [integer], result: integer}]}
node_types:
  Item:
    properties:
      count: {type: integer, required: false, validation: {$less_than: [$value, 10]}}
      label: {type: string, required: false}
      other: {type: string, required: false}
      release: {type: version, required: false}
      since: {type: timestamp, required: false}
      owner: {type: Contact, required: false}
      kind: {type: string, value: item}
    attributes:
      addresses: {type: list, entry_schema: string}
      load: {type: integer}
  Strict:
    properties:
      name: {type: string}
      description: {type: string}
service_template:
  inputs:
    amount: {type: integer}
  node_templates:
    literals:
      type: Item
      properties:
        count: "3"  # ! quoted-value
        label: 1.10  # ! number-as-string
        other:  # ! null-value
        release: 1.10  # ! version-as-number
        since: 2030-01-01 10:00:00  # ! loose-timestamp
        kind: thing  # ! fixed-value
        lable: x  # ! unknown-property
      attributes:
        lod: 1  # ! unknown-attribute
    wrong:
      type: Item
      properties:
        count: 12  # ! constraint-violated
        label: [a]  # ! wrong-type
        release: one  # ! invalid-value
        owner: {phone: "1"}  # ! missing-property
    lacking:  # ! missing-property missing-description
      type: Strict
    misspelt:
      type: Strict
      properties: {nmae: x, description: y}  # ! unknown-property
    functions:
      type: Item
      properties:
        count: {$get_input: amuont}  # ! unknown-input
        label: {$get_attribute: [SELF, addresses]}  # ! wrong-type
        other: {$get_attribute: [SELF, load]}  # ! loose-function-type
        release: {$get_proprety: [wrong, release]}  # ! unknown-function
        since: {$get_property: [wrng, since]}  # ! unknown-node
    more:
      type: Item
      properties:
        count: {$halve: [1, 2]}  # ! invalid-function
        label: {$get_artifact: [SELF, disc]}  # ! unknown-artifact
        other: {$get_property: [SELF, count, 0]}  # ! invalid-path
        release: {get_input: amount}  # ! function-of-other-version loose-function-type
      artifacts:
        disk: {type: Image, file: disk.img, repository: imgaes}  # ! unknown-repository
        spare: {type: Image, file: spare.img, repository: elsewhere}  # ! undeclared-repository
    ring:
      type: Item
      properties:
        label: {$get_property: [SELF, other]}
        other: {$get_property: [SELF, label]}  # ! cycle
        count: {$get_property: [wrong, count]}
  groups:
    east: {type: Region, properties: {region: east}, members: [ring]}
    west: {type: Region, properties: {region: west}, members: [ring]}
  outputs:
    region: {value: {$get_property: [ring, region]}}  # ! ambiguous-lookup
    own: {value: {$get_property: [SELF, label]}}  # ! invalid-path
    ratio: {value: {$quotient: [1, 0]}}  # ! invalid-function
