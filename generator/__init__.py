"""Spec in, source text out. Runs no compiler and times nothing."""
