"""The bundled specs, one YAML file each."""
