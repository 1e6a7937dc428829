tosca_definitions_version: tosca_2_0

imports:
  - profile: potentials:1.0
    namespace: p

node_types:
  Server:
    # What a template may wish for. 'matches' names the attribute that each wish is compared with.
    properties:
      architectures: {type: "p:Ranked", required: false, metadata: {matches: architecture}}
      memory: {type: "p:SizeAtLeast", required: false, metadata: {matches: installed_memory}}
      features: {type: "p:Features", required: false, metadata: {matches: cpu_flags}}
    # What an existing server has.
    attributes:
      architecture: {type: string}
      installed_memory: {type: "p:Size"}
      cpu_flags: {type: list, entry_schema: string}
