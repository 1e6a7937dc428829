"""Decides instances and relationships for a problem that is stated without any word of YAML or TOSCA types."""
