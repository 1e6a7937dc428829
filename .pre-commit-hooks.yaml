- id: tosca-potentials
  name: validate TOSCA
  description: Checks the grammar, types and values of TOSCA files, and that every requirement can be satisfied.
  entry: tosca-potentials validate --only-tosca
  language: python
  files: \.(ya?ml|tosca|csar)$
  exclude: (^|/)\.
  # One process reads shared imports once.
  require_serial: true
