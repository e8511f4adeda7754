"""Proves a generated folder's assembled kernels right and constant-time. docs/proofs.md says what that rests on."""

from curvesmith.harness.prove.run import Proof, Verdict, prove, tools_for

__all__ = ["Proof", "Verdict", "prove", "tools_for"]
