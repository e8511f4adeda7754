"""The ring Z[tau] of a Koblitz curve's Frobenius map, where tau^2 = mu*tau - 2 (Solinas, Efficient Arithmetic on
Koblitz Curves)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import product
from math import isqrt

Pair = tuple[int, int]
"""r0 + r1*tau"""

UNIT = 1 << 32  # absolute values are fixed-point numbers with this for 1, rounded up
REACH = 24  # no digit of width up to 8 has a larger coefficient


@dataclass(frozen=True)
class TauRing:
    mu: int

    def norm(self, x: Pair) -> int:
        return x[0] ** 2 + self.mu * x[0] * x[1] + 2 * x[1] ** 2

    def size(self, x: Pair) -> int:
        """The absolute value of x as a complex number."""
        return isqrt(self.norm(x) * UNIT**2) + 1

    def times_tau(self, x: Pair, count: int = 1) -> Pair:
        for _ in range(count):
            x = -2 * x[1], x[0] + self.mu * x[1]
        return x

    def over_tau(self, x: Pair) -> Pair:
        assert x[0] % 2 == 0
        return x[1] + self.mu * x[0] // 2, -x[0] // 2

    def root(self, bits: int) -> int:
        """The even t with t^2 = mu*t - 2 modulo 2^bits. It stands for tau in Z[tau] modulo tau^bits."""
        t, modulus = 0, 1 << bits
        for _ in range(bits.bit_length()):
            t = (t - (t * t - self.mu * t + 2) * pow(2 * t - self.mu, -1, modulus)) % modulus
        return t

    def residue(self, x: Pair, width: int) -> int:
        """x modulo tau^width, as the integer nearest 0."""
        half = 1 << width - 1
        return (x[0] + x[1] * self.root(width) + half) % (2 * half) - half

    def digits(self, width: int) -> tuple[Pair, ...]:
        """alpha_u for u = 1, 3, ..., 2^(width-1) - 1: the element of least norm that is u modulo tau^width."""
        return _digits(self, width)

    def digit(self, u: int, width: int) -> Pair:
        beta, gamma = self.digits(width)[abs(u) // 2]
        return (beta, gamma) if u > 0 else (-beta, -gamma)

    def odd_elements(self) -> list[Pair]:
        """The small elements that tau does not divide, by their norms."""
        return _odd_elements(self)

    def naf(self, x: Pair, width: int) -> list[int]:
        """The u of each digit of the width-w tau-NAF, lowest first, or 0."""
        found = []
        while x != (0, 0):
            found.append(self.residue(x, width) if x[0] % 2 else 0)
            beta, gamma = self.digit(found[-1], width) if found[-1] else (0, 0)
            x = self.over_tau((x[0] - beta, x[1] - gamma))
        return found


@cache
def _odd_elements(ring: TauRing) -> list[Pair]:
    return sorted(product(range(1 - REACH, REACH, 2), range(-REACH, REACH + 1)), key=lambda x: (ring.norm(x), x))


@cache
def _digits(ring: TauRing, width: int) -> tuple[Pair, ...]:
    t, least = ring.root(width), dict[int, Pair]()
    for x in ring.odd_elements():
        least.setdefault((x[0] + x[1] * t) % (1 << width), x)
    return tuple(least[u] for u in range(1, 1 << width - 1, 2))
