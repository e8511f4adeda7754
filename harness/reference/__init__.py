"""The model that `verify` trusts: plain affine arithmetic on Python integers.

It takes a spec's numbers and shares no code with the generator, so that one mistake cannot appear on both sides.
"""

from curvesmith.harness.reference.model import Model, model_of

__all__ = ["Model", "model_of"]
