"""Extended coordinates on y^2 = dx^4 + 2ax^2 + 1 (Hisil, Wong, Carter and Dawson): x = X/Z and y = Y/Z^2.

Counts are for d = 1. Doubling is right for every point. The unified addition is exceptional only if P - Q is at
infinity, which has order 2; it then gives X = Z = 0.
"""

from typing import Any, NamedTuple

from curvesmith.generator.formulas.laws import Law, Projective, product
from curvesmith.generator.formulas.values import Value


class Quartic(NamedTuple):
    x: Value
    y: Value
    z: Value
    xx: Value
    zz: Value


class AffineAddend(NamedTuple):
    y: Value
    xx: Value
    r: Value


class Addend(NamedTuple):
    """All that an addition reads, with r = 2XZ."""

    y: Value
    xx: Value
    r: Value
    zz: Value


class Tripling(NamedTuple):
    """3P is (Xe : Yw : Zg), gg is g^2, and q is the Z^2 of 2P."""

    e: Value
    g: Value
    w: Value
    gg: Value
    q: Value


class QuarticLaw(Law):
    """`c` is a square root of (a + 1)/(a - 1), if d = 1 and there is one. It splits a factor of y(3P) and y(5P)."""

    sum_type = Quartic
    cached_type = Addend
    affine_type = AffineAddend
    denominator = "zz"

    def open(self, p: Projective) -> Quartic:
        return Quartic(*p, p.x**2, p.z**2)

    def close(self, p: Quartic) -> Projective:
        return Projective(p.x, p.y, p.z)

    @staticmethod
    def _r(p: Quartic, squarings: bool) -> Value:
        return (p.x + p.z) ** 2 - p.xx - p.zz if squarings and p.z != 1 else 2 * (p.x * p.z)

    def cache(self, p: Quartic) -> Addend:
        return Addend(p.y, p.xx, self._r(p, squarings=True), p.zz)

    def normalised(self, q: Addend, inverse: Value) -> AffineAddend:
        r = q.r * inverse
        return AffineAddend(q.y * inverse, (r / 2) ** 2 if self.squarings else q.xx * inverse, r)

    def negated(self, q: Any) -> Any:
        return q._replace(r=-q.r)

    def start(self, q: Addend | AffineAddend) -> Quartic:
        if isinstance(q, AffineAddend):
            return Quartic(q.r / 2, q.y, 1, q.xx, 1)
        return self.open(Projective(q.r / 2, q.y * q.zz, q.zz))

    def _doubled_z(self, p: Quartic) -> Value:
        return (p.zz + p.xx) * (p.zz - p.xx) if self.d == 1 and p.z != 1 else p.zz**2 - self.d * p.xx**2

    def double(self, p: Quartic) -> Quartic:
        """3M + 4S, or 2M + 5S, and a product with a. If Z = 1: 1M + 5S, or 6S."""
        yy, z = p.y**2, self._doubled_z(p)
        x = (p.x + p.y) ** 2 - p.xx - yy if self.squarings and p.z == 1 else p.y * self._r(p, self.squarings)
        xx, zz = x**2, z**2
        return Quartic(x, 2 * yy**2 - self.a * xx - zz, z, xx, zz)

    def add(self, p: Quartic, q: Addend | AffineAddend) -> Quartic:
        """8M + 2S, or 7M + 3S, and a product with a; one M less if Q is affine, and 4M + 3S if both are."""
        r, qzz = self._r(p, self.squarings), getattr(q, "zz", 1)
        v, yy = p.zz * qzz, p.y * q.y
        if v == 1:
            half = p.x * q.r
            u, rr = half**2 / 2 / 2, 2 * half
            sums = u + p.xx + q.xx + 1
        else:
            u, rr, sums = p.xx * q.xx, r * q.r, (p.xx + p.zz) * (q.xx + qzz)
        du = self.d * u
        x, z = (r + p.y) * (q.r + q.y) - rr - yy, 2 * (v - du)
        xx, zz = x**2, z**2
        if self.d == 1:
            y = (2 * (u + v) + rr) * (2 * (sums + yy) + (self.a - 1) * rr) - xx - zz
        else:
            y = 2 * ((2 * yy + self.a * rr) * (v + du) + (self.d * rr) * (sums - u - v))
        return Quartic(x, y, z, xx, zz)

    def add_dual(self, p: Projective, q: Projective) -> Projective:
        """P + Q wherever the unified law is exceptional."""
        first, second, r, s = self.open(p), self.open(q), p.x * p.z, q.x * q.z
        u, v, rs = first.xx * second.zz, first.zz * second.xx, r * s
        ends = first.zz * second.zz + self.d * (first.xx * second.xx)
        return Projective(u - v, (u + v) * (p.y * q.y - (2 * self.a) * rs) - 2 * (rs * ends), r * q.y - p.y * s)

    def _tripling(self, p: Quartic) -> Tripling:
        """In 3M + 5S, or 2M + 4S if Z = 1. These factors need nothing of the curve but d."""
        yy, high, low = p.y**2, self.d * p.xx**2, p.zz**2
        q = (low - high) ** 2
        e, g = 4 * (yy * low) - q, q - 4 * (yy * high)
        gg = g**2
        return Tripling(e, g, (e - g) * (2 * q - g) - gg, gg, q)

    def _splits(self, p: Quartic) -> bool:
        """Whether c saves anything. With Z = 1 it does not, as g^2 is then a coordinate of 3P."""
        return self.c is not None and p.z != 1

    def _split_tripling(self, p: Quartic) -> tuple[Value, Value, Value, Value]:
        """t, s, w and n, where e = s + t, g = s - t and w = t^2 - n^2. In 5M + 2S and a product with c."""
        yy, z = p.y**2, self._doubled_z(p)
        m = self.c * (yy - (p.xx + p.zz) ** 2)
        t, minus, plus = (yy - m) * (yy + m), (yy - m) * z, (yy + m) * z
        return t, minus + plus, (t + minus - plus) * (t - minus + plus), minus - plus

    def _multiple(self, p: Quartic, e: Value, w: Value, g: Value, gg: Value = None) -> Quartic:
        return self.open(Projective(p.x * e, p.y * w, product(p.z, g, p.zz, gg, self.squarings)))

    def triple(self, p: Quartic) -> Quartic:
        """8M + 4S and a product with c. Without a c: 6M + 7S, or 5M + 8S. If Z = 1: 4M + 5S."""
        if self._splits(p):
            t, s, w, _ = self._split_tripling(p)
            return self._multiple(p, s + t, w, s - t)
        e, g, w, gg, _ = self._tripling(p)
        return self._multiple(p, e, w, g, gg)

    def quintuple(self, p: Quartic) -> Quartic:
        """14M + 4S and a product with c. Without a c: 11M + 9S, or 10M + 10S. If Z = 1: 9M + 7S."""
        if self._splits(p):
            t, s, w, n = self._split_tripling(p)
            v = (s + t) * (s - t)
            sw, tv, tw, nv = s * w, t * v, t * w, n * v
            return self._multiple(p, tv + sw, (tw + nv) * (tw - nv), tv - sw)
        e, g, w, gg, q = self._tripling(p)
        u, v = q * gg, e**2 * (g - q)
        h = u + v
        hh = h**2
        return self._multiple(p, h + (e + g) * w, ((e - g) * w) * (u - v) - hh, h, hh)
