tosca_definitions_version: tosca_2_0
imports:
  - {profile: "potentials:1.0", namespace: p}
artifact_types:
  Image: {mime_type: application/octet-stream, file_ext: [img]}
data_types:
  Limits:
    description: What a process may use.
    properties:
      files: {type: integer, default: 1024}
      ports:
        type: list
        required: false
        entry_schema: {type: integer, validation: {$less_than: [$value, 65536]}}
capability_types:
  Hosting:
    properties:
      cpus: {type: integer}
    attributes:
      load: {type: float}
relationship_types:
  RunsOn: {valid_capability_types: [Hosting]}
interface_types:
  Care:
    inputs:
      verbose: {type: boolean, default: false}
    operations:
      backup:
        description: Saves the data.
        outputs:
          size: {type: integer}
    notifications:
      full: {}
node_types:
  Parent:
    properties:
      memory: {type: "p:Size", default: 1 GB, description: How much it needs.}
      limits: {type: Limits}
    capabilities:
      host: {type: Hosting, description: For plug-ins., valid_source_node_types: [Parent]}
    requirements:
      - host: {capability: Hosting, relationship: RunsOn, description: Where it runs.}
    interfaces:
      Care: {type: Care}
  Child:
    derived_from: Parent
    version: 1.2.0
    description: >
      A type that refines
      something of everything.
    properties:
      memory: {default: 2 GB, validation: {$greater_than: [$value, 1 GB]}}
      edition: {type: string, value: "2"}
    capabilities:
      host:
        properties: {cpus: {default: 2}}
    requirements:
      - host:
          count_range: [1, 1]
          node_filter: {$greater_than: [{$get_property: [SELF, CAPABILITY, cpus]}, 1]}
    interfaces:
      Care:
        operations:
          backup: {implementation: {primary: backup.sh, dependencies: [common.sh]}}
    artifacts:
      image: {type: Image, file: child.img}
  Grandchild: {derived_from: Child}
