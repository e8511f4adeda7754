"""Jinja2 templates for the C glue, header and build files of a generated library."""
