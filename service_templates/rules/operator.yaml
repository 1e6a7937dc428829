tosca_definitions_version: tosca_2_0

description: An operator's rules and prices for shop.yaml and provider.yaml, to be given with --policies.

imports:
  - {profile: "potentials:1.0", namespace: p}
  - types.yaml

service_template:
  policies:
    - stock: {type: "p:Scale", targets: [Machine], properties: {max: 3}}
    - prices: {type: "p:Cost", targets: [Machine], properties: {property: price}}
    - licence: {type: "p:Reserve", targets: [provider/licensed], properties: {for: [db]}}
