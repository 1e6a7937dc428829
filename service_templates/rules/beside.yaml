tosca_definitions_version: tosca_2_0

description: Each machine with a web server gets an agent, and no other machine does.

imports:
  - {profile: "potentials:1.0", namespace: p}
  - types.yaml

service_template:
  node_templates:
    machine:
      type: Machine
      capabilities: {host: {properties: {cpus: 8}}}
    web:
      type: App
      count: 3
      requirements:
        - host: {allocation: {cpus: 3}}
    batch:
      type: App
      requirements:
        - host: {allocation: {cpus: 8}}
    agent:
      type: App
      requirements:
        - host: {allocation: {cpus: 1}}
  policies:
    - elastic: {type: "p:Scale", targets: [machine, agent], properties: {max: 5}}
    - watched: {type: "p:Beside", targets: [web], properties: {others: [agent]}}
