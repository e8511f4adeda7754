"""The optimal ate pairing by its definition: Miller's algorithm on the curve over Fp12, then one plain power.

There is no tower, twisted arithmetic, sparse product or Frobenius constant here, so it shares no idea for going fast
with the generator.
"""

from functools import cached_property, reduce

from curvesmith.harness.reference.curves import Point, weierstrass
from curvesmith.harness.reference.fields import Element, Field
from curvesmith.harness.reference.group import Group

_BYTE_ORDER = (0, 2, 4, 1, 3, 5)


class SexticField(Field):
    """base[w] / (w^6 - xi). An element is its six coefficients; its bytes have the even powers first."""

    def __init__(self, base: Field, xi: Element) -> None:
        self.base, self.xi = base, xi
        self.order, self.size = base.order**6, 6 * base.size
        self.zero, self.one = self.term(base.zero), self.term(base.one)
        root = base.pow(xi, (base.order - 1) // 6)
        self._roots_of_unity = [base.pow(root, k) for k in range(6)]

    def term(self, coefficient: Element, power: int = 0) -> Element:
        return tuple(coefficient if k == power else self.base.zero for k in range(6))

    def from_int(self, value: int) -> Element:
        return self.term(self.base.from_int(value))

    def add(self, a: Element, b: Element) -> Element:
        return tuple(map(self.base.add, a, b))

    def neg(self, a: Element) -> Element:
        return tuple(map(self.base.neg, a))

    def mul(self, a: Element, b: Element) -> Element:
        base = self.base
        wide = [base.zero] * 12
        for i, left in enumerate(a):
            for j, right in enumerate(b if left != base.zero else ()):
                wide[i + j] = base.add(wide[i + j], base.mul(left, right))
        return tuple(base.add(wide[k], base.mul(self.xi, wide[k + 6])) for k in range(6))

    def inv(self, a: Element) -> Element:
        """The product of the other five conjugates, over the norm."""
        roots = self._roots_of_unity
        conjugates = (tuple(self.base.mul(c, roots[j * k % 6]) for k, c in enumerate(a)) for j in range(1, 6))
        others = reduce(self.mul, conjugates)
        return self.mul(self.term(self.base.inv(self.mul(a, others)[0])), others)

    def to_bytes(self, a: Element) -> bytes:
        return b"".join(self.base.to_bytes(a[k]) for k in _BYTE_ORDER)

    def from_bytes(self, data: bytes) -> Element | None:
        size = self.base.size
        parts = [self.base.from_bytes(data[size * _BYTE_ORDER.index(k) :][:size]) for k in range(6)]
        return None if None in parts else tuple(parts)


class Pairing:
    """`b` is the coefficient of G1's curve. A library returns the reduced pairing raised to `power`."""

    def __init__(self, family: str, u: int, b: int, xi: Element, g1: Group, g2: Group) -> None:
        self.family, self.u, self.g1, self.g2 = family, u, g1, g2
        self.power = {"bn": 2 * u * (6 * u * u + 3 * u + 1), "bls12": 3}[family]
        self.field = f = SexticField(g2.field, xi)
        self.curve = weierstrass(f, f.zero, f.from_int(b))
        w = f.term(g2.field.one, 1)
        self._scale = next(s for s in (w, f.inv(w)) if self.curve.contains(*self._untwist(g2.generator, s)))

    def _untwist(self, q: Point, scale: Element) -> Point:
        f = self.field
        return f.mul(f.term(q[0]), f.pow(scale, 2)), f.mul(f.term(q[1]), f.pow(scale, 3))

    def _line(self, a: Point, b: Point, at: Point) -> Element:
        """Vertical lines take values in Fp6, which the final power sends to 1, so the loop leaves them out."""
        f, (x, y) = self.field, a
        rise, run = (f.mul(f.from_int(3), f.sqr(x)), f.add(y, y)) if a == b else (f.sub(b[1], y), f.sub(b[0], x))
        slope = f.div(rise, run)
        return f.sub(f.sub(at[1], y), f.mul(slope, f.sub(at[0], x)))

    def _miller(self, n: int, q: Point, at: Point) -> tuple[Element, Point]:
        """The Miller function of n and Q at a point, and nQ."""
        f, value, t = self.field, self.field.one, q
        for bit in bin(abs(n))[3:]:
            value, t = f.mul(self._line(t, t, at), f.sqr(value)), self.curve.add(t, t)
            if bit == "1":
                value, t = f.mul(self._line(t, q, at), value), self.curve.add(t, q)
        return (value, t) if n > 0 else (f.inv(value), self.curve.neg(t))

    def value(self, p: Point, q: Point) -> Element:
        f, prime, order = self.field, self.g1.field.order, self.g1.order
        if p is None or q is None:
            return f.one
        at, q = tuple(map(f.from_int, p)), self._untwist(q, self._scale)
        value, t = self._miller(6 * self.u + 2 if self.family == "bn" else self.u, q, at)
        if self.family == "bn":
            first = tuple(f.pow(c, prime) for c in q)
            second = self.curve.neg(tuple(f.pow(c, prime) for c in first))
            value = f.mul(f.mul(value, self._line(t, first, at)), self._line(self.curve.add(t, first), second, at))
        return f.pow(value, (f.order - 1) // order * (self.power % order))

    @cached_property
    def _squares(self) -> list[Element]:
        squares = [self.value(self.g1.generator, self.g2.generator)]
        while len(squares) < self.g1.order.bit_length():
            squares.append(self.field.sqr(squares[-1]))
        return squares

    def of_logarithm(self, k: int) -> Element:
        """The pairing of the generators, to the power k."""
        k %= self.g1.order
        return reduce(self.field.mul, (x for i, x in enumerate(self._squares) if k >> i & 1), self.field.one)
