"""A curve with its subgroup of prime order, and scalar multiplication that remembers its partial sums."""

from functools import cache

from curvesmith.harness.reference.curves import Curve, Point
from curvesmith.harness.reference.encodings import Encoding
from curvesmith.harness.reference.fields import PrimeField

_WINDOW = 6


class Group:
    def __init__(self, curve: Curve, generator: Point, order: int, cofactor: int, encoding: Encoding) -> None:
        self.curve, self.field, self.encoding = curve, curve.field, encoding
        self.generator, self.order, self.cofactor = generator, order, cofactor
        self.identity = curve.identity
        self.scalars = PrimeField(order)
        self._multiples = cache(lambda point: _Multiples(curve, point))

    def mul(self, k: int, point: Point) -> Point:
        """k times any point of the curve."""
        return self._multiples(point).times(k) if k >= 0 else self.curve.neg(self.mul(-k, point))

    def mul_mod_order(self, k: int, point: Point) -> Point:
        """k times a point of the subgroup. Scalars near the order cost as little as those near 0."""
        half = self.order // 2
        return self.mul((k + half) % self.order - half, point)

    def mul_base(self, k: int) -> Point:
        return self.mul_mod_order(k, self.generator)

    def in_subgroup(self, point: Point) -> bool:
        """For a point of the curve."""
        return bool(self.cofactor == 1 or self.mul(self.order, point) == self.identity)

    def decode(self, data: bytes) -> list[Point]:
        """A list of the one point of the subgroup that encodes as `data`, or an empty list."""
        return [point for point in self.encoding.decode(data) if self.in_subgroup(point)]


class _Multiples:
    """The binary method, keeping every doubling, every window's sum and every result for the next scalar."""

    def __init__(self, curve: Curve, point: Point) -> None:
        self.curve = curve
        self.doublings = [point]
        self.known: dict[int, Point] = {0: curve.identity}

    def times(self, k: int) -> Point:
        if k not in self.known:
            total = self.curve.identity
            for shift in range(0, k.bit_length(), _WINDOW):
                if digit := k & ((1 << _WINDOW) - 1) << shift:
                    total = self.curve.add(total, self._window(digit))
            self.known[k] = total
        return self.known[k]

    def _window(self, digit: int) -> Point:
        if digit not in self.known:
            top = digit.bit_length() - 1
            while len(self.doublings) <= top:
                self.doublings.append(self.curve.add(self.doublings[-1], self.doublings[-1]))
            self.known[digit] = self.curve.add(self._window(digit - (1 << top)), self.doublings[top])
        return self.known[digit]
