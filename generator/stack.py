"""How much stack the kernels can use."""

from collections.abc import Sequence
from typing import NamedTuple

from curvesmith.generator.compiler import Compiled
from curvesmith.generator.lowering.words import FRAME, Role, Routine

# Bytes for each word that portable C computes, with half as much again as a margin. Unoptimised code gives every
# word a slot of its own. Optimised code does so at worst for carries and high words, whose addresses are taken.
UNOPTIMISED_SLOT, OPTIMISED_SLOT = 12, 6
CALL = 256  # saved registers, arguments, the red zone and the frames of the helpers that portable C calls


class KernelStack(NamedTuple):
    assembly: int
    portable: int
    unoptimised: int


def portable_stack(routine: Routine, slot: int) -> int:
    ops = [op for block in routine.blocks for op in block.ops]
    frame = max((place.offset + 1 for op in ops for place in op.written if place.buffer == FRAME), default=0)
    frame += sum(param.words for param in routine.params if param.role is Role.LOCAL)
    frame += sum(18 * (len(op.ins) + 2) for op in ops if op.name == "comb")  # its 16 rows and its sum
    own = CALL + 8 * frame + slot * sum(word.kind.words for op in ops for word in op.outs)
    return own + max((portable_stack(callee, slot) for callee in routine.callees), default=0)


def kernel_stack(compiled: Compiled, owners: Sequence[str]) -> KernelStack:
    """The most bytes that a kernel of these fields and groups uses: exact for the assembly, a bound for the C."""
    prefixes = tuple(f"{owner}_" for owner in owners)
    routines = [routine for name, routine in compiled.portable.items() if name.startswith(prefixes)]
    return KernelStack(
        max(function.stack for name, function in compiled.functions.items() if name.startswith(prefixes)),
        max(portable_stack(routine, OPTIMISED_SLOT) for routine in routines),
        max(portable_stack(routine, UNOPTIMISED_SLOT) for routine in routines),
    )
