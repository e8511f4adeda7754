"""Builds, verifies and times generated code."""
