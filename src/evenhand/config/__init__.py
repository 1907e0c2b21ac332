"""The configuration's shared keys, and the reading of YAML files."""
