tosca_definitions_version: tosca_2_0

description: >-
  Guests in a cloud. A host must run the guest's image format and be on the segment of the guest's network.
  One host is reserved for a tenant, and one for guests that ask for a GPU.

imports:
  - profile: potentials:1.0
    namespace: p

capability_types:
  Hosting:
    properties:
      cpus: {type: integer}
  Link: {}

group_types:
  Tenant: {}

node_types:
  Host:
    properties:
      segment: {type: string}
      image_formats: {type: list, entry_schema: string, default: [qcow2]}
    capabilities:
      host:
        type: Hosting
        properties: {cpus: {default: 8}}
  Subnet:
    properties:
      segment: {type: string}
    capabilities:
      link: Link
  Guest:
    properties:
      image_format: {type: string, default: qcow2}
      traits: {type: list, entry_schema: string, required: false}
    requirements:
      - network: {capability: Link, count_range: [1, 1]}
      - host:
          capability: Hosting
          count_range: [1, 1]
          node_filter:
            $and:
              - $has_entry:
                  - $get_property: [SELF, TARGET, image_formats]
                  - $get_property: [SELF, SOURCE, image_format]
              # This reads through the other requirement, so the planner makes both choices together.
              - $equal:
                  - $get_property: [SELF, TARGET, segment]
                  - $get_property: [SELF, SOURCE, RELATIONSHIP, network, TARGET, segment]

service_template:
  node_templates:
    front: {type: Subnet, properties: {segment: a}}
    back: {type: Subnet, properties: {segment: b}}

    dedicated: {type: Host, properties: {segment: a}}
    gpu: {type: Host, properties: {segment: a}}
    general: {type: Host, properties: {segment: a}}
    legacy: {type: Host, properties: {segment: b, image_formats: [raw]}}

    shop:  # fills the only host that is open to everyone
      type: Guest
      requirements:
        - host: {allocation: {cpus: 8}}
    ledger:
      type: Guest
      requirements:
        - host: {allocation: {cpus: 8}}
    training:
      type: Guest
      properties: {traits: [gpu]}
      requirements:
        - host: {allocation: {cpus: 8}}
    archive:  # its image fits only 'legacy', which decides its network too
      type: Guest
      properties: {image_format: raw}

  groups:
    bank: {type: Tenant, members: [ledger]}

  policies:
    - for_the_bank:
        type: p:Reserve
        targets: [dedicated]
        properties: {for: [bank]}
    - for_gpu_work:
        type: p:Reserve
        targets: [gpu]
        properties: {traits: [gpu]}
