"""Fp6 = Fp2[v]/(v^3 - xi) and Fp12 = Fp6[w]/(w^2 - v), over any values that act as elements of Fp2.

Nothing here says where to reduce. Each result is a sum of products, so lazy reduction finds one reduction for each
of its twelve coefficients (Longa, theorem 6.2).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

from curvesmith.generator.algebra.fields import Element
from curvesmith.generator.formulas.values import Value


@dataclass(frozen=True, eq=False)
class Fp6:
    """c0 + c1*v + c2*v^2."""

    xi: Value
    c0: Value
    c1: Value
    c2: Value

    def __iter__(self) -> Iterator[Value]:
        return iter((self.c0, self.c1, self.c2))

    def __add__(self, other: Fp6) -> Fp6:
        return Fp6(self.xi, *(a + b for a, b in zip(self, other, strict=True)))

    def __neg__(self) -> Fp6:
        return Fp6(self.xi, *(-a for a in self))

    def __sub__(self, other: Fp6) -> Fp6:
        return self + -other

    def __mul__(self, other: Fp6) -> Fp6:
        """Karatsuba's method, in 6 products (Longa, equation 6.5)."""
        (a0, a1, a2), (b0, b1, b2), xi = self, other, self.xi
        v0, v1, v2 = a0 * b0, a1 * b1, a2 * b2
        c0 = ((a1 + a2) * (b1 + b2) - v1 - v2) * xi + v0
        c1 = (a0 + a1) * (b0 + b1) - v0 - v1 + v2 * xi
        return Fp6(xi, c0, c1, (a0 + a2) * (b0 + b2) - v0 - v2 + v1)

    def squared(self) -> Fp6:
        """In 2 products and 3 squares (Chung and Hasan's second formula)."""
        (a0, a1, a2), xi = self, self.xi
        s0, s1, s2, s3, s4 = a0**2, 2 * (a0 * a1), (a0 - a1 + a2) ** 2, 2 * (a1 * a2), a2**2
        return Fp6(xi, s0 + s3 * xi, s1 + s4 * xi, s1 + s2 + s3 - s0 - s4)

    def scaled(self, factor: Value) -> Fp6:
        return Fp6(self.xi, *(a * factor for a in self))

    def times_v(self) -> Fp6:
        return Fp6(self.xi, self.c2 * self.xi, self.c0, self.c1)

    def times_linear(self, b0: Value, b1: Value) -> Fp6:
        """The product with b0 + b1*v, in 5 products."""
        (a0, a1, a2), xi = self, self.xi
        v0, v1 = a0 * b0, a1 * b1
        return Fp6(xi, (a2 * b1) * xi + v0, (a0 + a1) * (b0 + b1) - v0 - v1, a2 * b0 + v1)

    def inverse_fraction(self) -> tuple[Fp6, Value]:
        """The inverse, as a numerator and a denominator in Fp2."""
        (a0, a1, a2), xi = self, self.xi
        n0, n1, n2 = a0**2 - (a1 * a2) * xi, a2**2 * xi - a0 * a1, a1**2 - a0 * a2
        return Fp6(xi, n0, n1, n2), a0 * n0 + (a2 * n1 + a1 * n2) * xi


@dataclass(frozen=True, eq=False)
class Fp12:
    """c0 + c1*w."""

    c0: Fp6
    c1: Fp6

    @classmethod
    def of_powers(cls, xi: Value, powers: Sequence[Value]) -> Fp12:
        return cls(Fp6(xi, *powers[::2]), Fp6(xi, *powers[1::2]))

    @property
    def powers(self) -> list[Value]:
        """The coefficients of 1, w, ..., w^5."""
        return [c for pair in zip(self.c0, self.c1, strict=True) for c in pair]

    @property
    def xi(self) -> Value:
        return self.c0.xi

    def __iter__(self) -> Iterator[Fp6]:
        return iter((self.c0, self.c1))

    @staticmethod
    def _karatsuba(low: Fp6, high: Fp6, both: Fp6) -> Fp12:
        return Fp12(low + high.times_v(), both - low - high)

    def __mul__(self, other: Fp12) -> Fp12:
        """In 18 products (Longa, algorithm 6.3)."""
        (a0, a1), (b0, b1) = self, other
        return self._karatsuba(a0 * b0, a1 * b1, (a0 + a1) * (b0 + b1))

    def squared(self) -> Fp12:
        """In 12 products (Longa, algorithm 6.4)."""
        a0, a1 = self
        cross = a0 * a1
        return Fp12((a0 + a1) * (a0 + a1.times_v()) - cross - cross.times_v(), cross + cross)

    def times_013(self, b0: Value, b1: Value, b3: Value) -> Fp12:
        """The product with b0 + b1*w + b3*w^3, in 13 products."""
        a0, a1 = self
        return self._karatsuba(a0.scaled(b0), a1.times_linear(b1, b3), (a0 + a1).times_linear(b0 + b1, b3))

    def times_023(self, b0: Value, b2: Value, b3: Value) -> Fp12:
        """The product with b0 + b2*w^2 + b3*w^3, in 13 products."""
        a0, a1 = self
        return self._karatsuba(a0.times_linear(b0, b2), a1.scaled(b3).times_v(), (a0 + a1).times_linear(b0, b2 + b3))

    def conjugate_ratio(self) -> tuple[Fp12, Fp6]:
        """The conjugate over this element, as the conjugate's square and the norm, from three squares in Fp6."""
        a0, a1 = self
        low, high = a0.squared(), a1.squared()
        return self._karatsuba(low, high, (a0 - a1).squared()), low - high.times_v()

    def conjugate(self) -> Fp12:
        """The power p^6, which is the inverse in the cyclotomic subgroup."""
        return Fp12(self.c0, -self.c1)

    def frobenius(self, times: int) -> Fp12:
        """The power p^times."""
        gamma = frobenius_constant(self.xi, times)
        conjugated = [c.conjugate() if times % 2 else c for c in self.powers]
        return self.of_powers(self.xi, [c * gamma**k for k, c in enumerate(conjugated)])


def sparse_product(xi: Value, places: Sequence[int], a: Sequence[Value], b: Sequence[Value]) -> Fp12:
    """The product of two elements that have coefficients only at these powers of w: 6 products for 3 places."""
    own = [x * y for x, y in zip(a, b, strict=True)]
    powers = [0 * a[0]] * 12
    for i, j in combinations_with_replacement(range(len(places)), 2):
        term = own[i] if i == j else (a[i] + a[j]) * (b[i] + b[j]) - own[i] - own[j]
        powers[places[i] + places[j]] += term
    return Fp12.of_powers(xi, [low + high * xi for low, high in zip(powers[:6], powers[6:], strict=True)])


def frobenius_constant(xi: Element, times: int) -> Element:
    """w^(p^times) / w."""
    exponent: int = (xi.field.characteristic**times - 1) // 6
    return xi**exponent
