"""Exact arithmetic for the generator's constants and tables. Nothing here runs in constant time."""
