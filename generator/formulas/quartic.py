"""Extended coordinates on y^2 = dx^4 + 2ax^2 + 1 (Hisil, Wong, Carter and Dawson): x = X/Z and y = Y/Z^2.

Counts are for d = 1. Doubling is right for every point. The unified addition is exceptional only if P - Q is at
infinity, which has order 2; it then gives X = Z = 0.
"""

from typing import Any, NamedTuple

from curvesmith.generator.formulas.laws import Law, Projective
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
        return AffineAddend(q.y * inverse, q.xx * inverse, q.r * inverse)

    def negated(self, q: Any) -> Any:
        return q._replace(r=-q.r)

    def start(self, q: Addend | AffineAddend) -> Quartic:
        if isinstance(q, AffineAddend):
            return Quartic(q.r / 2, q.y, 1, q.xx, 1)
        return self.open(Projective(q.r / 2, q.y * q.zz, q.zz))

    def _doubled_z(self, p: Quartic) -> Value:
        return (p.zz + p.xx) * (p.zz - p.xx) if self.d == 1 and p.z != 1 else p.zz**2 - self.d * p.xx**2

    def double(self, p: Quartic) -> Quartic:
        """3M + 4S, or 2M + 5S, and a product with a."""
        x, z = p.y * self._r(p, self.squarings), self._doubled_z(p)
        xx, zz = x**2, z**2
        return Quartic(x, 2 * (p.y**2) ** 2 - self.a * xx - zz, z, xx, zz)

    def add(self, p: Quartic, q: Addend | AffineAddend) -> Quartic:
        """8M + 2S, or 7M + 3S, and a product with a; one M less if Q is affine."""
        r, qzz = self._r(p, self.squarings), getattr(q, "zz", 1)
        u, v, rr, yy = p.xx * q.xx, p.zz * qzz, r * q.r, p.y * q.y
        du, sums = self.d * u, (p.xx + p.zz) * (q.xx + qzz)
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

    def _factors(self, p: Quartic) -> tuple[Value, Value, Value, Value]:
        """t, s, w and n, where 3P is (X(s + t) : Yw : Z(s - t)), and w = t^2 - n^2. n is None unless there is a c."""
        yy, z = p.y**2, self._doubled_z(p)
        if self.c is None:
            ends = 2 * p.zz**2 - z
            t, s, zz = 2 * (yy * ends), 2 * (yy * z), z**2
            t -= zz
            return t, s, 4 * (zz * t) - (s + t) * (s - t), None
        m = self.c * (yy - (p.xx + p.zz) ** 2)
        t, g, h = (yy - m) * (yy + m), (yy - m) * z, (yy + m) * z
        return t, g + h, (t + g - h) * (t - g + h), g - h

    def triple(self, p: Quartic) -> Quartic:
        """8M + 4S and a product with c."""
        t, s, w, _ = self._factors(p)
        return self.open(Projective(p.x * (s + t), p.y * w, p.z * (s - t)))

    def quintuple(self, p: Quartic) -> Quartic:
        """14M + 4S and a product with c."""
        t, s, w, n = self._factors(p)
        v = (s + t) * (s - t)
        sw, tv, tw = s * w, t * v, t * w
        if n is None:
            y = tw**2 - (t**2 - w) * v**2
        else:
            nv = n * v
            y = (tw + nv) * (tw - nv)
        return self.open(Projective(p.x * (tv + sw), p.y * y, p.z * (tv - sw)))
