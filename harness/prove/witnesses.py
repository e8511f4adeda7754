"""Looks for an input that shows a refused kernel to be wrong. No proof rests on this."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from random import Random
from typing import NamedTuple

from curvesmith.harness.prove.contracts import Kernel, Place, Slot
from curvesmith.harness.prove.matching import location, start, variables
from curvesmith.harness.prove.objects import ObjectFile
from curvesmith.harness.prove.polynomials import Range
from curvesmith.harness.prove.refusal import Refusal
from curvesmith.harness.prove.terms import BITS, Terms, Word, below, evaluate, limbs_of
from curvesmith.harness.verify.edges import corners, edge_pool

_EFFORT = 1_000_000  # terms evaluated
_MOST_TRIALS = 3000


class Wanted(NamedTuple):
    """What a slot should hold: this very integer, or one within its bound that is congruent to it."""

    slot: Slot
    value: int
    exact: bool = False


Example = Callable[[Random], tuple[Mapping[Place, int], Sequence[Wanted]]]


def edge_value(random: Random, bound: Range, modulus: int) -> int:
    choice = random.random()
    if choice < 0.15 or bound.hi <= 1:
        return random.randint(*bound)
    return random.choice((corners if choice < 0.4 else edge_pool)(*bound, modulus))


def find_witness(
    code: ObjectFile, kernel: Kernel, inputs: Sequence[Slot], example: Example, effort: int = _EFFORT
) -> str:
    """Describes an input and the wrong output that the model gives for it, or is empty. Every count is 1."""
    assert kernel.field
    terms, random, state = Terms(), Random(0), None
    memory = variables(terms, inputs)
    with suppress(Refusal):
        state = start(code, kernel, terms, memory).run_loops_once()
    if state is None:
        return ""
    needed = below(word for key, word in state.items() if key[0] in [param.name for param in kernel.params])
    for _ in range(min(_MOST_TRIALS, effort // (len(needed) + 1) + 1)):
        given, wanted = example(random)
        values: dict[Word, int] = {}
        for slot in inputs:
            values.update(zip(memory[slot.place], limbs_of(given[slot.place], slot.limbs), strict=True))
        evaluate(needed, values)
        for slot, value, exact in wanted:
            words = [state.get(location((slot.place, i)), 0) for i in range(slot.limbs)]
            got = sum((word if isinstance(word, int) else values[word]) << BITS * i for i, word in enumerate(words))
            got -= (got >> BITS * slot.limbs - 1 << BITS * slot.limbs) * (slot.bound.lo < 0)
            if exact or kernel.field.residue(got) != kernel.field.residue(value):
                fault = (
                    ""
                    if got == value
                    else f"not {value:#x}"
                    if exact
                    else f"not congruent to {kernel.field.residue(value):#x}"
                )
            else:
                fault = "" if slot.bound.lo <= got <= slot.bound.hi else f"which is outside {slot.bound}"
            if fault:
                shown = ", ".join(f"{each.name} = {given[each.place]:#x}" for each in inputs)
                return f"{shown} gives {slot.name} = {got:#x}, {fault}"
    return ""
