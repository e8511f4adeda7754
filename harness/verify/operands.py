"""Chooses the stored integers that a field kernel is tried on."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from math import isqrt
from random import Random

from curvesmith.harness.verify.edges import WORD, corners, edge_pool, limb_count, limb_patterns
from curvesmith.harness.verify.limbs import Layout, RawKernel
from curvesmith.harness.verify.program import Program, Slot

Block = dict[Slot, list[int]]
_MOST_CORNER_CASES = 1000


class Operands:
    """Each method adds a block of cases to `values`. A stored integer v stands for v / `scale`."""

    def __init__(self, kernel: RawKernel, program: Program, scale: int, random: Random) -> None:
        self.kernel, self.program, self.scale, self.random = kernel, program, scale, random
        self.p = program.field.order
        self.unscale = pow(scale, -1, self.p)
        self.values: Block = {slot: [] for slot in kernel.inputs}
        self.cases = 0

    def meaning(self, block: Block) -> Block:
        """What the stored integers stand for. Flags stand for themselves."""
        values = {slot: [value * self.unscale % self.p for value in column] for slot, column in block.items()}
        return values | {flag: block[flag] for flag in self.kernel.flags}

    def add_corners(self, count: int) -> None:
        """Every combination of the contract's ends, if there are few enough."""
        choices = [corners(layout.low, layout.high, self.p) for layout in self.kernel.inputs.values()]
        if 12 ** len(choices) <= _MOST_CORNER_CASES:
            rows = list(product(*choices))
        else:
            rows = [tuple(self.random.choice(c[: 2 if case % 2 else None]) for c in choices) for case in range(count)]
        self._add({slot: [row[index] for row in rows] for index, slot in enumerate(self.values)}, len(rows))

    def add_edges(self, count: int) -> None:
        self._add(self._block(self._edges, count), count)

    def add_uniform(self, count: int) -> None:
        self._add(self._block(self._uniform, count), count)

    def add_twins(self, count: int) -> None:
        """Cases in which parameters of one type are equal, so that they can be the same object."""
        block, first = self._block(self._mixed, count), dict[str, str]()
        for parameter in self.kernel.parameters:
            if parameter["role"] in ("in", "inout"):
                twin = first.setdefault(parameter["type"], parameter["name"])
                block |= {(parameter["name"], i): block[twin, i] for i in range(len(parameter["slots"]))}
        self._add(block, count)

    def add_steered(self, count: int, degree: int) -> None:
        """Cases in which some product or sum lands on or beside 0, p, a power of two or a pattern of edge limbs.

        A reduction's last carries depend on its result, which edge operands alone leave at random. Here one input is
        solved for. Steps of `degree` 2 in every input need a square root, so they come in smaller numbers.
        """
        levers = [
            (step, slot)
            for step, degrees in enumerate(self.program.degrees())
            for slot in degrees
            if self.program.steps[step][0] != "input" and degrees[slot] == degree == min(degrees.values())
        ]
        shares: dict[tuple[int, Slot], int] = defaultdict(int)
        for lever in self.random.choices(levers, k=count) if levers else ():
            shares[lever] += 1
        for (step, slot), share in shares.items():
            block = self._block(self._mixed, share)
            roots = self.program.solve(step, slot, self.meaning(block), self._targets(share))
            self._replace(block, slot, [None if root is None else self._store(root, slot) for root in roots])

    def add_products(self, count: int) -> None:
        """Cases in which the integer product of two inputs has edge limbs, or makes Montgomery's quotient have them."""
        steps = self.program.steps
        pairs = [(steps[s[1]][1], steps[s[2]][1]) for s in steps if s[0] == "mul" and self._are_inputs(s[1:])]
        for left, right in pairs:
            share = max(1, count // len(pairs))
            block, limbs = self._block(self._mixed, share), limb_count(self.p)
            bound = self.kernel.inputs[left].high * self.kernel.inputs[right].high
            wide = [value % (bound + 1) for value in limb_patterns(self.random, self.p, 2 * limbs, share)]
            if left == right:
                factors = [isqrt(target) + index % 2 for index, target in enumerate(wide)]
            else:
                factors = [
                    target * -self.p * pow(a, -1, WORD**limbs) % WORD**limbs
                    if a & 1 and index % 4 == 0
                    else target // (a or 1)
                    for index, (a, target) in enumerate(zip(block[left], wide, strict=True))
                ]
            self._replace(block, right, factors)

    def _are_inputs(self, steps: Sequence[int]) -> bool:
        return all(self.program.steps[step][0] == "input" for step in steps)

    def _targets(self, count: int) -> list[int]:
        """What the awkward stored results stand for, some of them having overflowed their limbs or gone negative."""
        width = WORD ** limb_count(self.p)
        stored = self.random.choices(edge_pool(0, width - 1, self.p), k=count)
        overflows = self.random.choices((0, 0, 0, 0, 0, 1, -1, 2), k=count)
        return [(value + width * over) * self.unscale % self.p for value, over in zip(stored, overflows, strict=True)]

    def _store(self, value: int, slot: Slot) -> int:
        """One of the integers that stand for `value`: the least or the greatest that the slot allows, if any is."""
        layout, stored = self.kernel.inputs[slot], value * self.scale
        if self.random.getrandbits(1):
            return layout.low + (stored - layout.low) % self.p
        return layout.high - (layout.high - stored) % self.p

    def _replace(self, block: Block, slot: Slot, values: Sequence[int | None]) -> None:
        layout = self.kernel.inputs[slot]
        block[slot] = [
            new if new is not None and layout.low <= new <= layout.high else old
            for old, new in zip(block[slot], values, strict=True)
        ]
        self._add(block, len(values))

    def _add(self, block: Block, count: int) -> None:
        self.cases += count
        for slot, column in block.items():
            self.values[slot] += column

    def _block(self, draw: Callable[[Layout, int], list[int]], count: int) -> Block:
        return {slot: draw(layout, count) for slot, layout in self.kernel.inputs.items()}

    def _edges(self, layout: Layout, count: int) -> list[int]:
        return self.random.choices(edge_pool(layout.low, layout.high, self.p), k=count)

    def _uniform(self, layout: Layout, count: int) -> list[int]:
        return [self.random.randint(layout.low, layout.high) for _ in range(count)]

    def _mixed(self, layout: Layout, count: int) -> list[int]:
        edges = self._edges(layout, count)
        return [v if self.random.getrandbits(1) else self.random.randint(layout.low, layout.high) for v in edges]
