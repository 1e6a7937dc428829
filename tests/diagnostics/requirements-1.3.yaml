tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Pair:
    derived_from: Root
    requirements:
      - peer: {capability: Node, occurrences: [0, 2]}
  Mounter:
    derived_from: Root
    requirements:
      - volume: {capability: Attachment}
  Agent:
    derived_from: Root
    requirements:
      - host: {capability: tosca.capabilities.Compute, relationship: HostedOn}
  tosca.nodes.LoadBalancer:  # ! redefined-normative-type
    derived_from: Root
topology_template:
  node_templates:
    small:
      type: Compute
      capabilities:
        host: {properties: {num_cpus: 2, mem_size: 2 GB}}
        hots: {}  # ! unknown-capability
    bare: {type: Compute}
    disk1: {type: BlockStorage}
    disk2: {type: BlockStorage}
    api:
      type: SoftwareComponent
      requirements:
        - host:  # ! unsatisfied-requirement
            node_filter:
              capabilities:
                - host: {properties: [mem_size: {greater_or_equal: 8 GB}]}
    orders:  # ! unsatisfied-requirement
      type: Database
    misplaced:
      type: SoftwareComponent
      requirements:
        - host: disk1  # ! unsatisfied-requirement
    either:
      type: tosca.nodes.WebServer.Apache  # ! non-normative-type
      requirements:
        - host: small
        - host: bare  # ! repeated-as-alternatives
    mounter:
      type: Mounter
      requirements:
        - volume: disk1
        - volume: disk2  # ! default-occurrences-exceeded
    agent:
      type: Agent
      requirements:
        - host: small  # ! unlisted-source
    crowded:
      type: Pair
      requirements:
        - peer: small
        - peer: bare
        - peer: api  # ! requirement-count
    slips:
      type: SoftwareComponent
      requirements:
        - hsot: small  # ! unknown-requirement
        - dependency: smal  # ! unknown-node
        - dependency: {node: small, capability: faeture}  # ! unknown-capability
        - dependency: {node: small, relationship: ConnectsTo}  # ! illegal-refinement
        - dependency: {node: LoadBalancer, optional: true}  # ! unsatisfied-optional
        - dependency: {node: small, capability: os, optional: true}  # ! unfit-target
        - dependency: {node_filter: {properties: [sise: {equal: 1 GB}]}}  # ! unknown-property
    greedy:
      type: SoftwareComponent
      requirements:
        - host: {allocation: {num_cpu: 1, name: x}}  # ! invalid-allocation invalid-allocation
