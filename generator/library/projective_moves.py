"""The kernels for a schedule's moves in projective coordinates, and the C calls that make a table with them.

The running point `acc`, and each entry that a later move reads, keep all that a formula would work out from them.
Any other result takes its final form at once: a `cached` entry, or the fraction of an `affine` one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from curvesmith.generator.formulas.laws import Projective
from curvesmith.generator.formulas.values import Value
from curvesmith.generator.library.systems import OddSystem
from curvesmith.generator.passes.kernel import Argument, Layout, Scope, reads, updates, writes
from curvesmith.generator.plan.schedules import Move, Schedule


class Call(NamedTuple):
    """`if_affine` is the kernel that takes this one's place when P has Z = 1. With no kernel, this is an assignment."""

    kernel: str
    arguments: list[str]
    if_affine: str | None = None


class Form(NamedTuple):
    name: str
    layout: Layout
    make: Callable[[Any], Any]


class ProjectiveTable:
    """With `from_affine`, the calls that read P itself come in two kinds.

    `calls` fill `table`, or `fractions` if the entries are affine. Each of `groups` then has the slots with one
    denominator and the kernel that divides by it. `cells` is the length of `sources`.
    """

    def __init__(self, system: OddSystem, schedule: Schedule, kind: str, from_affine: bool) -> None:
        self.system, self.law, self.from_affine = system, system.table_law(), from_affine
        self.stored = Form("stored", system.elements("stored", self.law.stored_type), lambda p: p)
        if kind == "affine":
            self.final, self.array = (
                Form("fraction", system.elements("fraction", Projective), system.fraction),
                "fractions",
            )
        else:
            self.final, self.array = Form("cached", system.entries["cached"], system.cache), "table"
        moves = [move for moves in schedule for move in moves]
        self._cells = _cells(moves)
        self.cells = max(self._cells.values(), default=-1) + 1
        self.calls = [call for i, move in enumerate(moves) for call in self._calls(move, i == 1)]
        groups = [move.results for move in moves if move.results]
        if not system.conjugates_share_z:
            groups = [[slot] for slots in groups for slot in slots]
        self.groups = [(slots, self._dividing(len(slots))) for slots in groups if kind == "affine"]
        self.skips_p = from_affine and system.keeps_z  # P's own entry then needs no inverse

    def _kernels(
        self, suffix: str, doc: str, formula: Callable[..., dict[str, Any]], unit: str, /, **arguments: Argument
    ) -> tuple[str, str | None]:
        """`formula` takes the arguments that are read. If the one named `unit` is P, there is a second kernel."""
        names = [name for name, argument in arguments.items() if argument.role != writes(self.stored.layout).role]

        def traced(known: str) -> Callable[[Scope], dict[str, Any]]:
            def compute(s: Scope) -> dict[str, Any]:
                results = formula(*(self.law.unit(getattr(s, n)) if n == known else getattr(s, n) for n in names))
                return {name: [self._value(s, c) for c in point] for name, point in results.items()}

            return compute

        usual = self.system.kernel_once(suffix, doc, traced(""), **arguments)
        if not (unit and self.from_affine):
            return usual, None
        return usual, self.system.kernel_once(f"{suffix}_z1", f"{doc}, where {unit}.z is 1", traced(unit), **arguments)

    def _value(self, s: Scope, c: Value) -> Value:
        return self.system.f.constant(s, c) if isinstance(c, int) else c

    def _calls(self, move: Move, acc_is_p: bool) -> list[Call]:
        law, stored = self.law, self.stored.layout
        if move.op == "entry":
            return [Call("", ["acc", self._source(move.source)])]
        if move.op == "add":
            return self._additions(move)
        if move.op == "point":
            arguments = {"acc": writes(stored), "p": reads(self.system.point)}
            kernels = self._kernels(
                "stored_open", "acc = p", lambda p: {"acc": law.stored(law.open(p))}, "p", **arguments
            )
            calls = [Call(kernels[0], ["acc", f"p[{move.source}]"], kernels[1])]
        else:
            times, unit = getattr(law, move.op), "acc" if acc_is_p else ""
            doc = f"acc = {2 if move.op == 'double' else 3} acc"
            kernels = self._kernels(
                f"stored_{move.op}", doc, lambda p: {"acc": law.stored(times(p))}, unit, acc=updates(stored)
            )
            calls = [Call(kernels[0], ["acc"], kernels[1])]
        for slot in move.results:
            calls += [Call("", [self._source(slot), "acc"])] if slot in self._cells else []
            calls.append(self._finished(slot, "acc"))
        return calls

    def _additions(self, move: Move) -> list[Call]:
        """The tracer finds what P + Q and P - Q share, which is all that a conjugate addition is."""
        law, stored = self.law, reads(self.stored.layout)
        slots = {name: slot for name, slot in (("plus", move.plus), ("minus", move.minus)) if slot is not None}
        read_later = any(slot in self._cells for slot in slots.values())
        form = self.stored if read_later else self.final

        def formula(acc: Any, q: Any) -> dict[str, Any]:
            sums = {name: law.add(acc, q if name == "plus" else law.negated(q)) for name in slots}
            return {name: form.make(law.stored(total)) for name, total in sums.items()}

        doc = " and ".join(f"{name} = acc {'+' if name == 'plus' else '-'} q" for name in slots)
        arguments = {**dict.fromkeys(slots, writes(form.layout)), "acc": stored, "q": stored}
        usual, other = self._kernels("_".join([form.name, *slots]), doc, formula, "q" * (move.source == 0), **arguments)
        targets = [self._source(slot) if read_later else f"{self.array}[{slot}]" for slot in slots.values()]
        copies = [self._finished(slot, self._source(slot)) for slot in slots.values() if read_later]
        return [Call(usual, [*targets, "acc", self._source(move.source)], other), *copies]

    def _source(self, slot: int) -> str:
        return f"sources[{self._cells[slot]}]"

    def _finished(self, slot: int, source: str) -> Call:
        final, arguments = self.final, {"r": writes(self.final.layout), "p": reads(self.stored.layout)}
        kernel = self.system.kernel_once(
            f"stored_to_{final.name}", "r = p", lambda s: {"r": final.make(s.p)}, **arguments
        )
        return Call(kernel, [f"{self.array}[{slot}]", source])

    def _dividing(self, count: int) -> str:
        system, names = self.system, [("r", "p"), ("t", "q")][:count]
        arguments = {"inverse": reads(system.f.layout)}
        for result, given in names:
            arguments |= {result: writes(system.entries["affine"]), given: reads(self.final.layout)}

        def divide(s: Scope) -> dict[str, Any]:
            return {result: system.normalised(getattr(s, given), s.inverse) for result, given in names}

        doc = " and ".join(f"{result} = {given}" for result, given in names) + ", given the inverse of p.z"
        return system.kernel_once(f"divide_{count}", doc, divide, **arguments)


def _cells(moves: list[Move]) -> dict[int, int]:
    """Where each entry that a later move reads waits for it, and its conjugate too. A cell is used again afterwards."""
    last_read = {move.source: i for i, move in enumerate(moves) if move.op in ("add", "entry")}
    cells: dict[int, int] = {}
    for i, move in enumerate(moves):
        if any(slot in last_read for slot in move.results):
            busy = {cell for slot, cell in cells.items() if last_read.get(slot, -1) >= i}
            free = (cell for cell in range(len(cells) + 2) if cell not in busy)
            cells |= dict(zip(move.results, free, strict=False))
    return cells
