tosca_definitions_version: tosca_2_0

imports:
  - types.yaml
  - {profile: "potentials:1.0", namespace: p}

service_template:
  node_templates:
    rented:
      type: Machine
      attributes: {arch: x86, address: 192.0.2.9}
      capabilities:
        host:
          properties: {cpus: 8}
          attributes: {cpus: 4}
    arm: {type: Machine, attributes: {arch: arm}, capabilities: {host: {properties: {cpus: 8}}}}
    power: {type: Machine, attributes: {arch: ppc64}, capabilities: {host: {properties: {cpus: 8}}}}
    kept: {type: Machine, attributes: {arch: x86}, capabilities: {host: {properties: {cpus: 8}}}}
    tenant:
      type: App
      requirements:
        - host: {node: rented, allocation: {cpus: 2}}
  policies:
    - stock: {type: "p:Scale", targets: [arm], properties: {max: 2}}
    - price: {type: "p:Cost", targets: [rented, arm, power], properties: {per_instance: 0.1}}
    - private: {type: "p:Reserve", targets: [kept], properties: {for: [web]}}
