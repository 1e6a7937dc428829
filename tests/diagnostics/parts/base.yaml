node_types:  # ! missing-version
  Base: {derived_from: tosca.nodes.Root}
