"""How much stack the kernels can use."""

from collections.abc import Sequence
from typing import NamedTuple

from curvesmith.generator.compiler import Compiled
from curvesmith.generator.lowering.words import FRAME, Role, Routine

SLOT = 12  # bytes for each word: its own slot, and half as much again for the temporaries of unoptimised code
CALL = 256  # saved registers, arguments, the red zone and the frames of the helpers that portable C calls


class KernelStack(NamedTuple):
    assembly: int
    portable: int


def _portable_stack(routine: Routine) -> int:
    """A compiler at its worst gives every word that a routine computes a place of its own in the frame."""
    ops = [op for block in routine.blocks for op in block.ops]
    frame = max((place.offset + 1 for op in ops for place in op.written if place.buffer == FRAME), default=0)
    frame += sum(param.words for param in routine.params if param.role is Role.LOCAL)
    own = CALL + 8 * frame + SLOT * sum(len(op.outs) for op in ops)
    return own + max(map(_portable_stack, routine.callees), default=0)


def kernel_stack(compiled: Compiled, owners: Sequence[str]) -> KernelStack:
    """The most bytes that a kernel of these fields and groups uses: exact for the assembly, a bound for the C."""
    prefixes = tuple(f"{owner}_" for owner in owners)
    return KernelStack(
        max(function.stack for name, function in compiled.functions.items() if name.startswith(prefixes)),
        max(_portable_stack(routine) for name, routine in compiled.portable.items() if name.startswith(prefixes)),
    )
