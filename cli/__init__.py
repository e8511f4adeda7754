"""The `curvesmith` command: the only code that prints or exits."""
