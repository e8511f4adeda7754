"""The hints that guide `curvesmith prove`. The prover checks each one, so a wrong hint can only make a proof fail.

Each field operation becomes a lemma: word operations over its inputs' limbs, and claims about the numbers that they
spell. Each block of a kernel becomes a list of numbers, made by loads and lemmas, with calls written out.
docs/proofs.md describes the file.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from curvesmith.generator.lowering.numbers import Number
from curvesmith.generator.lowering.trail import Called, Claim, Loaded, Settled, Stored, Trail
from curvesmith.generator.lowering.words import BITS, FRAME, ZERO, Kind, Op, Place, Word

HINTS = "hints.json"
FORMAT = 1
Statement = tuple[Any, ...]


class _Table(dict[Hashable, int]):
    """Numbers distinct values in the order in which they are met."""

    def __missing__(self, key: Hashable) -> int:
        self[key] = len(self)
        return self[key]


@dataclass
class _Tables:
    integers: _Table = field(default_factory=_Table)
    programs: _Table = field(default_factory=_Table)
    lemmas: _Table = field(default_factory=_Table)
    blocks: dict[int, _Block] = field(default_factory=dict)

    def block(self, trail: Trail) -> _Block:
        if id(trail) not in self.blocks:
            self.blocks[id(trail)] = _Block(trail, self)
        return self.blocks[id(trail)]


def hints_text(trails: Mapping[str, Sequence[Trail]]) -> str:
    """`trails` has, for each kernel, the trail of each of its blocks."""
    tables = _Tables()
    kernels = {name: [tables.block(trail).entry() for trail in blocks] for name, blocks in trails.items()}

    def lines(items: Iterable[Any]) -> str:
        return ",\n".join(json.dumps(item, separators=(",", ":")) for item in items)

    parts = {"integers": tables.integers, "programs": tables.programs, "lemmas": tables.lemmas}
    body = "".join(f'"{key}": [\n{lines(items)}\n],\n' for key, items in parts.items())
    return f'{{"format": {FORMAT},\n{body}"kernels": [\n{lines(kernels.items())}\n]}}\n'


def _spelled(limbs: Iterable[int], words: int = 1, signed: bool = False) -> int:
    data = b"".join(limb.to_bytes(words * BITS // 8, "little") for limb in limbs)
    return int.from_bytes(data, "little", signed=signed)


def _size(limbs: Sequence[Word]) -> int:
    return sum(limb.kind.words for limb in limbs)


class _Block:
    """Follows a trail. A number is known by its index in `statements`."""

    def __init__(self, trail: Trail, tables: _Tables) -> None:
        self.tables = tables
        self.statements = _Table()
        self.memory: dict[Place, int] = {}
        self.numbers: dict[tuple[Word, ...], int] = {}
        self.owners: dict[Word, list[tuple[Word, ...]]] = defaultdict(list)
        self.maker = {word: op for op in trail if isinstance(op, Op) for word in op.outs}
        self.claims: list[Claim] = []
        for event in trail:
            match event:
                case Claim() if not self._is_copy(event):
                    self.claims.append(event)
                case Settled(number):
                    self._settle(number)
                case Loaded(place, number):
                    self._register(number.limbs, self._read(place, _size(number.limbs)))
                case Stored(place, number):
                    self.memory[place] = self._settle(number)
                case Called(callee, places):
                    self._call(tables.block(callee), places)

    @property
    def stores(self) -> dict[Place, int]:
        return {place: number for place, number in self.memory.items() if place.buffer != FRAME}

    def entry(self) -> dict[str, Any]:
        return {"numbers": list(self.statements), "stores": [[*place, number] for place, number in self.stores.items()]}

    def _is_copy(self, claim: Claim) -> bool:
        """Whether a claim only adds zero to a number that the prover has a name for."""
        terms = [term for term in claim.terms if not any(set(x.limbs) == {ZERO} for x in term[1])]
        named = claim.result.limbs in self.numbers or any(last.result == claim.result for last in self.claims[-1:])
        return named and terms == [(1, (claim.result,))]

    def _integer(self, value: int) -> int:
        return self.tables.integers[hex(value)]

    def _read(self, place: Place, limbs: int) -> int:
        if isinstance(place.buffer, tuple):
            return self.statements["const", self._integer(_spelled(place.buffer[place.offset :][:limbs]))]
        return self.memory[place] if place in self.memory else self.statements["load", *place, limbs]

    def _register(self, limbs: tuple[Word, ...], number: int) -> int:
        self.numbers[limbs] = number
        for limb in limbs:
            self.owners[limb].append(limbs)
        return number

    def _call(self, callee: _Block, places: Mapping[str, Place]) -> None:
        here: list[int] = []
        statement: Any
        for statement in callee.statements:
            if statement[0] == "load" and statement[1] in places:
                here.append(self._read(places[statement[1]].at(statement[2]), statement[3]))
            elif isinstance(statement[0], int):
                here.append(self.statements[statement[0], *(here[arg] for arg in statement[1:])])
            else:
                here.append(self.statements[statement])
        for (buffer, offset), number in callee.stores.items():
            if isinstance(buffer, str) and buffer in places:
                self.memory[places[buffer].at(offset)] = here[number]

    def _settle(self, number: Number) -> int:
        limbs = number.limbs
        while len(limbs) > 1 and limbs[-1] is ZERO and limbs not in self.numbers and not number.bound.signed:
            limbs = limbs[:-1]
        claims, self.claims = self.claims, []
        values = [word.value for word in limbs if word.value is not None]
        if len(values) == len(limbs):
            return self.statements["const", self._integer(_spelled(values, limbs[0].kind.words, number.bound.signed))]
        if limbs in self.numbers and not claims:
            return self.numbers[limbs]
        if not claims or claims[-1].result != number:
            claims.append(Claim(number, ((1, (number,)),)))
        return self._register(number.limbs, self.statements[_Lemma(self, claims).statement])

    def settled_words(self, roots: Iterable[Word], own: Container[Word]) -> dict[Word, None]:
        """The limbs of settled numbers that the roots are made from. A word that is read on its own is a number too."""
        reached: dict[Word, None] = {}
        waiting = list(roots)[::-1]
        while waiting:
            word = waiting.pop()
            if word.value is None and word not in reached:
                reached[word], op = None, self.maker[word]
                if word not in self.owners and op.name == "argument":
                    self._register((word,), self.statements["flag", op.places[0].buffer])
                elif word not in self.owners and op.name == "load":
                    self._register((word,), self._read(op.places[0], 1))
                waiting += () if word in self.owners and word not in own else op.ins[::-1]
        return {word: None for word in reached if word in self.owners and word not in own}


class _Lemma:
    """Gathers the operations that some claims need, back to settled numbers."""

    def __init__(self, block: _Block, claims: Sequence[Claim]) -> None:
        self.block, self.names = block, dict[Word, str]()
        self.inputs: list[tuple[Word, ...]] = []
        self.ops: list[str] = []
        roots, own = list[Word](), set[Word]()
        for result, terms in claims:
            operands = [word for _, factors in terms for x in factors for word in x.limbs]
            roots += (*operands, *result.limbs)
            own.update(set(result.limbs) - set(operands))  # even where an earlier operation had the same result
        needed = block.settled_words(roots, own)
        for word in sorted(needed, key=lambda word: len(block.owners[word])):
            if word not in self.names:  # numbers may share limbs: the one that is meant has the fewest unused
                self._take(min(block.owners[word], key=lambda limbs: sum(limb not in needed for limb in limbs)))
        written = tuple(self._claim(claim) for claim in claims)
        tables, sizes = block.tables, tuple(map(_size, self.inputs))
        lemma = tables.lemmas[sizes, tables.programs[";".join(self.ops)], written]
        self.statement: Statement = (lemma, *(block.numbers[limbs] for limbs in self.inputs))

    def _take(self, limbs: tuple[Word, ...]) -> None:
        for index, word in enumerate(limbs):
            self.names.setdefault(word, f"{len(self.inputs)}{':' if word.kind is Kind.VECTOR else '.'}{index}")
        self.inputs.append(limbs)

    def _claim(self, claim: Claim) -> Statement:
        integer = self.block._integer
        terms = tuple((integer(factor), *map(self._number, numbers)) for factor, numbers in claim.terms)
        return self._number(claim.result), *map(integer, claim.result.bound), terms

    def _number(self, x: Number) -> str:
        return "-" * x.bound.signed + " ".join(map(self._word, x.limbs))

    def _word(self, root: Word) -> str:
        stack = [root]
        while stack:
            word = stack[-1]
            if word.value is not None or word in self.names:
                stack.pop()
            elif waiting := [x for x in self.block.maker[word].ins if x.value is None and x not in self.names]:
                stack += waiting
            else:
                op = self.block.maker[word]
                self.ops.append(" ".join([op.name, *map(self._name, op.ins), *[f"#{op.amount:x}"] * bool(op.amount)]))
                for index, out in enumerate(op.outs):
                    self.names.setdefault(out, f"{len(self.ops) - 1}" + "'" * index)
        return self._name(root)

    def _name(self, word: Word) -> str:
        return self.names[word] if word.value is None else f"{'%' if word.kind is Kind.VECTOR else '#'}{word.value:x}"
