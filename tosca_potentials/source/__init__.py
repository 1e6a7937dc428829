"""Files, archives and URLs become YAML trees with positions. Nothing else reads files or the network."""
