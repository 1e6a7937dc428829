"""The language server. It turns what the front end knows into the Language Server Protocol, and knows no TOSCA itself."""
