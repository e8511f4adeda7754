"""Proves a lane kernel: in each lane, every output is congruent to the contract's formula and within its bounds.

Lane 0 is proved first. If that met only terms that are alike in all lanes, the same proof holds for each. Otherwise
every lane is proved.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import gcd

from curvesmith.harness.prove.contracts import Kernel, Place, Slot
from curvesmith.harness.prove.formulas import check_arrays
from curvesmith.harness.prove.lanes.algebra import Values
from curvesmith.harness.prove.lanes.linear import is_within
from curvesmith.harness.prove.lanes.narrowing import Sights
from curvesmith.harness.prove.lanes.numbers import ONE, Form, Number, form_of
from curvesmith.harness.prove.lanes.readings import Reading
from curvesmith.harness.prove.lanes.residues import NotSummarised, Residues
from curvesmith.harness.prove.lanes.runs import Computed, Given, Left, Run, limb_bounds
from curvesmith.harness.prove.lanes.subroutines import Subroutines
from curvesmith.harness.prove.objects import ObjectFile
from curvesmith.harness.prove.refusal import Refusal
from curvesmith.harness.prove.residues import PrimeField
from curvesmith.harness.prove.terms import BITS

Lanewise = dict[int, Form]
"""A value of the field in each of some lanes."""


def prove_lanes(code: ObjectFile, kernel: Kernel, subroutines: Subroutines | None) -> None:
    """Following a call can show more than a summary does, and it finds the instruction that is at fault."""
    _check_contract(kernel)
    inputs = [param for param in kernel.params if param.role in ("in", "inout", "flag") and not param.length]
    while True:
        run = Run(code, kernel, inputs, subroutines)
        try:
            run.finish()
            _Comparison(run).check()
            return
        except NotSummarised as failure:
            assert subroutines
            subroutines.follow(failure.callee)
        except Refusal:
            if not run.machine.has_skipped:
                raise
            subroutines = None


def _check_contract(kernel: Kernel) -> None:
    field, lanes = kernel.field, kernel.lanes
    if not (lanes and isinstance(field, PrimeField) and lanes.width in (4, 8)):
        raise Refusal("a lane kernel has 4 or 8 elements of a prime field")
    if gcd(2 * lanes.scale * field.scale, field.modulus) != 1 or min(lanes.shifts) < 0:
        raise Refusal("the modulus is odd, and each scale has an inverse")
    check_arrays(kernel)
    for param in (param for param in kernel.params if param.role != "count"):
        if param.spread not in (("lanes", "same") if param.role == "flag" else ("lanes", "each", "same")):
            raise Refusal(f"the contract says how {param.name} is spread over the lanes")
        for slot in param.slots:
            if not all(bound.fits(BITS, bound.lo < 0) and bound.lo <= bound.hi for bound in limb_bounds(slot)):
                raise Refusal(f"{slot.name} fits its limbs")
        count = 1 if param.spread == "same" else lanes.width
        words = sorted(at for slot in param.slots for j in range(count) for at in kernel.words_of(param, slot, j))
        if param.role not in ("local", "flag") and words != list(range(kernel.span(param))):
            raise Refusal(f"the slots of {param.name} fill it")
        if len({slot.place for slot in param.slots}) < len(param.slots):
            raise Refusal(f"each slot of {param.name} has a place of its own")
    arrays = {array.name for array in kernel.arrays}
    if any(slot.place[0] in arrays for section in kernel.sections if not section.width for slot in section.stores):
        raise Refusal("only a loop over arrays writes them")
    writable = {param.name for param in kernel.params if param.role in ("out", "inout", "local")}
    if any(slot.place[0] not in writable for section in kernel.sections for slot in section.stores):
        raise Refusal("no formula writes an input")


def weights(kernel: Kernel, slot: Slot) -> tuple[list[int], int]:
    """What each limb of a slot counts for, and the scale of their sum."""
    assert kernel.lanes and kernel.field
    if slot.bounds:
        return [1 << shift for shift in kernel.lanes.shifts], kernel.lanes.scale
    return [1 << BITS * i for i in range(slot.limbs)], kernel.field.scale


def formula(
    values: Values, turn: Computed, stored: Mapping[Place, Lanewise], lanes: Sequence[int]
) -> dict[Place, Lanewise]:
    """What one turn of a section gives each slot. Only a shuffle takes a value from another lane."""
    (kernel, section), steps = turn, list[Lanewise]()
    assert kernel.lanes

    def value(lane: int, op: str, *args: object) -> Form:
        match op, *args:
            case "load", str(param), int(index):
                return stored[kernel.slot(param, index).place][lane]
            case "const", str(digits):
                return values.sum((int(digits, 16), {ONE: 1}))
            case "mul", int(a), int(b):
                return values.product(steps[a][lane], steps[b][lane])
            case "lin", list(terms):
                return values.sum(*((factor, steps[i][lane]) for factor, i in terms))
            case "half", int(a):
                return values.sum((values.p + 1 >> 1, steps[a][lane]))
            case "select", str(flag), int(a), int(b) if (flag, "flag") in ((it.name, it.role) for it in kernel.params):
                change = values.sum((1, steps[b][lane]), (-1, steps[a][lane]))
                return values.sum((1, steps[a][lane]), (1, values.product(stored[flag, 0][lane], change)))
            case "shuffle", list(sources), *operands if len(sources) == len(lanes) and min(sources) >= 0:
                which, source = divmod(int(sources[lane]), len(lanes))
                return steps[int(str(operands[which]))][source]
        raise Refusal(f"the prover knows the step {op}")

    for step in section.steps:
        steps.append({lane: value(lane, *step) for lane in lanes})
    return {slot.place: steps[index] for slot, index in section.stores.items()}


class _Comparison:
    def __init__(self, run: Run) -> None:
        assert run.kernel.field
        self.run, self.p = run, run.kernel.field.modulus
        self.reading = Reading(self.p, Sights(run.vectors.terms), run.bounds, run.shared, run.machine.callees)
        self.residues = Residues(self.reading)

    def check(self) -> None:
        if self.run.kernel.is_lanewise:
            self._check([0])
        if self.reading.is_mixed or not self.run.kernel.is_lanewise:
            self._check(range(self.run.vectors.width))

    def _check(self, lanes: Sequence[int]) -> None:
        stored: dict[Place, Lanewise] = {}
        for event in self.run.events:
            if isinstance(event, Given):
                stored[event.slot.place] = {lane: self._input(event, lane) for lane in lanes}
            elif isinstance(event, Computed):
                stored |= formula(self.residues.values, event, stored, lanes)
            elif isinstance(event, Left):
                for lane in lanes:
                    self._output(event, lane, stored[event.slot.place][lane])
            else:
                stored = {place: value for place, value in stored.items() if place not in event.places}

    def _spelled(self, slot: Slot, limbs: Sequence[Number]) -> tuple[Form, int]:
        factors, scale = weights(self.run.kernel, slot)
        return form_of(zip(factors, limbs, strict=True)), scale

    def _input(self, given: Given, lane: int) -> Form:
        form, scale = self._spelled(given.slot, [self.reading.number(word, lane) for word in given.words])
        if given.param.role == "flag":
            return form
        if not given.slot.bounds and (fact := (form, given.slot.bound)) not in self.reading.numbers.facts:
            self.reading.numbers.facts.append(fact)
        return self.residues.values.sum((pow(scale, -1, self.p), form))

    def _output(self, left: Left, lane: int, wanted: Form) -> None:
        """A word is the integer that it was read as, once that is shown to be in the word's range."""
        (slot, words, address), numbers = left, self.reading.numbers
        limbs, where = [self.reading.number(word, lane) for word in words], f" in lane {lane}" * bool(lane)
        for index, (limb, bound) in enumerate(zip(limbs, limb_bounds(slot), strict=True)):
            is_lower_word = not slot.bounds and index < len(limbs) - 1
            limbs[index] = numbers.bits(limb, 0, BITS) if is_lower_word else self.reading.near(limb, bound)
        nearest = limbs[-1]
        for wraps in (0, 1, -1):  # the top word's interval may be too long to tell which integer it is
            limbs[-1] = nearest.plus(wraps << BITS)
            form, scale = self._spelled(slot, limbs)
            if self.residues.value(form) == self.residues.values.sum((scale, wanted)):
                break
        else:
            raise Refusal(f"{slot.name} is the value of its formula{where}", address)
        for index, (limb, bound) in enumerate(zip(limbs, slot.bounds, strict=False)):
            if not is_within(numbers, form_of([(1, limb)]), bound):
                raise Refusal(f"limb {index} of {slot.name} lies in {bound}{where}", address)
        if not slot.bounds and not is_within(numbers, form, slot.bound):
            raise Refusal(f"{slot.name} lies in {slot.bound}{where}", address)
