"""Proves what one operation of a binary field computes, by an exact normal form for every bit.

Each bit is a sum of bits of sources. A source is a word of an input, a half of the carry-less product of two such
words, or such a word under a flag. An operation's result is right if each source's bit has the weight that it should.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from curvesmith.harness.prove.hints import Instance, Lemma
from curvesmith.harness.prove.lemmas import Summary, Unproved
from curvesmith.harness.prove.polynomials import Monomial, Range
from curvesmith.harness.prove.residues import BinaryField
from curvesmith.harness.prove.terms import BITS, ONES, Term, Terms, Word, below, carryless

Limb = tuple[int, int]
"""An input, and one of its words."""
Source = tuple[tuple[Limb, ...], int]
"""The words that are multiplied, and which half of their product this is. With no words, it is the constant 1."""
Linear = dict[Source, int]
"""For each source, a matrix packed in an integer: row j is what the source's bit j adds to the word."""

_ROW = 2 * BITS  # leaves room for a shift or a product
_EACH_ROW = sum(1 << _ROW * j for j in range(BITS))


@cache
def _identity(bits: int) -> int:
    """The matrix of a source that has only these bits."""
    return sum(1 << (_ROW + 1) * j for j in range(BITS) if bits >> j & 1)


def _sum(parts: Iterator[Linear] | Sequence[Linear]) -> Linear:
    total: Linear = {}
    for part in parts:
        for source, matrix in part.items():
            total[source] = total.get(source, 0) ^ matrix
    return {source: matrix for source, matrix in total.items() if matrix}


def _scaled(word: Linear, factor: int, dropped: int = 0, mask: int = ONES) -> Linear:
    """The carry-less product with a constant word, shifted right and masked."""
    return _sum([{source: carryless(m, factor) >> dropped & mask * _EACH_ROW for source, m in word.items()}])


class _Proof:
    def __init__(self, lemma: Lemma, bounds: Sequence[Range]) -> None:
        self.bits = [bound.hi.bit_length() for bound in bounds]
        terms = Terms()
        inputs = [
            [terms.variable("", bit=size == 1 == bits) for _ in range(size)]
            for size, bits in zip(lemma.sizes, self.bits, strict=True)
        ]
        self.limbs = {word: (number, index) for number, words in enumerate(inputs) for index, word in enumerate(words)}
        self.known: dict[Word, Linear | None] = {word: self.source((limb,), 0) for word, limb in self.limbs.items()}
        self.result = Instance(lemma, terms, inputs).result
        for term in below(self.result, self.known.__contains__):
            self.known[term] = self._meaning(term)

    def may_be_set(self, source: Source) -> int:
        limbs, half = source
        widths = [min(max(self.bits[number] - BITS * index, 0), BITS) for number, index in limbs]
        bits = (1 << sum(widths) - len(widths) + 1) - 1 if all(widths) else 0
        if len(limbs) == 2 and limbs[0] == limbs[1]:
            bits &= (1 << _ROW) // 3  # a square has only even powers
        return bits >> BITS * half & ONES

    def source(self, limbs: tuple[Limb, ...], half: int) -> Linear:
        source = (tuple(sorted(limbs)), half)
        return _sum([{source: _identity(self.may_be_set(source))}])

    def word(self, word: Word) -> Linear | None:
        return self.source((), 0) | {((), 0): word} if isinstance(word, int) else self.known[word]

    def _meaning(self, term: Term) -> Linear | None:
        """None for a term that is not linear in the sources."""
        op, (a, b, *_) = term.op, (*term.args, 0)
        if op == "and":
            for mask, other in ((a, b), (b, a)):
                if isinstance(mask, Term) and mask.op == "sum" and mask.args[:-1] == (0, 0):
                    flag = mask.args[-1]  # the mask is 0 - flag
                    if isinstance(flag, Term) and flag.is_bit and flag in self.limbs:
                        return self._product(self.word(flag), self.word(other), 0)
        x, y = self.word(a), self.word(b)
        if x is None or y is None:
            return None
        if op == "xor":
            return _sum([x, y])
        if op in ("clmul_low", "clmul_high"):
            return self._product(x, y, int(op == "clmul_high"))
        if isinstance(b, int) and op in ("shl", "shr", "and"):
            return _scaled(x, 1 << b) if op == "shl" else _scaled(x, 1, b) if op == "shr" else _scaled(x, 1, mask=b)
        return None

    def _product(self, x: Linear | None, y: Linear | None, half: int) -> Linear | None:
        """Both must be a constant plus whole words of the inputs, unless one is just a constant."""
        if x is None or y is None:
            return None
        c, d = x.get(((), 0), 0), y.get(((), 0), 0)
        x, rest = _sum([x, {((), 0): c}]), _sum([y, {((), 0): d}])
        parts = [_scaled(y, c, BITS * half), _scaled(x, d, BITS * half)]
        if x and rest:
            if any(len(s[0]) != 1 or {s: m} != self.source(*s) for word in (x, rest) for s, m in word.items()):
                return None
            parts += [self.source(a + b, half) for (a, _), (b, _) in product(x, rest)]
        return _sum(parts)

    def sources(self, monomial: Monomial) -> Iterator[Source]:
        """The sources that a product of inputs is the sum of, when each is put at its place."""
        words = [[(number, index) for index in range(-(-self.bits[number] // BITS))] for number in monomial]
        for limbs in product(*words):
            if len(set(monomial)) == len(set(limbs)):  # in a square, the other products cancel in pairs
                yield from ((limbs, half) for half in range(max(len(limbs), 1)))


def prove_binary_lemma(lemma: Lemma, bounds: Sequence[Range], field: BinaryField) -> Summary:
    proof, result = _Proof(lemma, bounds), lemma.claims[-1].result
    words = [word for word in map(proof.word, proof.result) if word is not None]
    if len(words) < len(proof.result):
        raise Unproved("every bit of the result is a sum of products of the inputs' bits", result)
    unmatched = {source for word in words for source in word}
    reduced = cache(field.residue)
    residue, every_bit = {}, 0
    for monomial in sorted({tuple(number for number, _ in limbs) for limbs, _ in unmatched}):
        weights: list[int] = []  # the coefficient times each power of z. The first source's first bit has z^0.
        for source in proof.sources(monomial):
            unmatched.discard(source)
            rows = [word.get(source, 0).to_bytes(_ROW * 8, "little") for word in words]
            start, bits = BITS * (sum(index for _, index in source[0]) + source[1]), proof.may_be_set(source)
            for j in (j for j in range(BITS) if bits >> j & 1):
                row = int.from_bytes(b"".join(data[16 * j : 16 * j + 8] for data in rows), "little")
                every_bit |= row
                while len(weights) <= start + j:
                    weights.append(field.residue(weights[-1] << 1 if weights else row))
                if reduced(row) != weights[start + j]:
                    raise Unproved(f"the coefficient of z^{start + j} comes out with its right weight", result)
        residue[monomial] = weights[0]
    if unmatched:
        raise Unproved("the products of a square's different words cancel", result)
    return Summary(Range(0, (1 << every_bit.bit_length()) - 1), residue)
