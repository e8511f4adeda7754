"""Point encodings. Decoding gives any point of the curve; the subgroup is the caller's concern."""

from abc import ABC, abstractmethod

from curvesmith.harness.reference.curves import Curve, Edwards, Point
from curvesmith.harness.reference.fields import Element


class Encoding(ABC):
    def __init__(self, curve: Curve) -> None:
        self.curve, self.field = curve, curve.field

    @abstractmethod
    def encode(self, point: Point, compressed: bool) -> bytes: ...

    @abstractmethod
    def _candidates(self, data: bytes) -> list[Point]:
        """Points of the curve, among which is any that encodes as `data`."""

    def decode(self, data: bytes) -> list[Point]:
        """A list of the one point that encodes as `data`, or an empty list. (None is a point.)"""
        return [p for p in self._candidates(data) if data in (self.encode(p, True), self.encode(p, False))]


class Sec1(Encoding):
    """SEC 1, section 2.3.3, with sgn0(y) as the sign where it defines none. The identity is the byte 00."""

    def encode(self, point: Point, compressed: bool) -> bytes:
        if point == self.curve.identity:
            return b"\0"
        x, y = map(self.field.to_bytes, point)
        return bytes([2 + self.curve.sign(point)]) + x if compressed else b"\4" + x + y

    def _candidates(self, data: bytes) -> list[Point]:
        size = self.field.size
        x, y = self.field.from_bytes(data[1 : 1 + size]), self.field.from_bytes(data[1 + size :])
        if x is None:
            return [self.curve.identity]
        if y is None:
            return self.curve.lift(x) if data[0] in (2, 3) else []
        return [(x, y)] if self.curve.contains(x, y) else []


class Rfc8032(Encoding):
    """y in little-endian, with the low bit of x as the last bit. There is no uncompressed form."""

    curve: Edwards

    @property
    def size(self) -> int:
        return self.field.order.bit_length() // 8 + 1

    def encode(self, point: Point, compressed: bool = True) -> bytes:
        x, y = point
        return int(y | (x & 1) << (8 * self.size - 1)).to_bytes(self.size, "little")

    def _candidates(self, data: bytes) -> list[Point]:
        y = int.from_bytes(data, "little") % (1 << (8 * self.size - 1))
        return self.curve.lift_y(y) if len(data) == self.size and y < self.field.order else []


class Zcash(Encoding):
    """Coefficients highest first, under three flags: compressed, the identity, and the larger of the two y."""

    def _reordered(self, data: bytes) -> bytes:
        size = getattr(self.field, "base", self.field).size
        return data[size:] + data[:size]

    def _bytes(self, value: Element) -> bytes:
        return self._reordered(self.field.to_bytes(value))

    def encode(self, point: Point, compressed: bool) -> bytes:
        x, y = point or (self.field.zero, self.field.zero)
        larger = compressed and self._bytes(y) > self._bytes(self.field.neg(y))
        data = self._bytes(x) if compressed else self._bytes(x) + self._bytes(y)
        return bytes([data[0] | compressed << 7 | (point is None) << 6 | larger << 5]) + data[1:]

    def _candidates(self, data: bytes) -> list[Point]:
        bare = bytes(byte & 0x1F for byte in data[:1]) + data[1 : self.field.size]
        x = self.field.from_bytes(self._reordered(bare))
        return [] if x is None else [None, *self.curve.lift(x)]


ENCODINGS: dict[str, type[Encoding]] = {"sec1": Sec1, "rfc8032": Rfc8032, "zcash": Zcash}
