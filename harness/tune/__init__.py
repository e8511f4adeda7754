"""Searches for faster choices and schedules by timing them on this CPU. docs/cpus.md describes the search."""

from curvesmith.harness.tune.search import TUNE_TOOLS, Kept, Outcome, tune

__all__ = ["TUNE_TOOLS", "Kept", "Outcome", "tune"]
