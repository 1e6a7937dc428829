"""YAML trees become one syntax model. This is the only package that knows TOSCA versions."""
