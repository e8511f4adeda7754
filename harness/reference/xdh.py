"""X25519 and X448, with the constants of RFC 7748."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Xdh:
    p: int
    a: int
    cofactor: int
    base: int

    @property
    def size(self) -> int:
        return (self.p.bit_length() + 7) // 8

    def clamp(self, secret: bytes) -> int:
        top = 1 << (self.p.bit_length() - 1)
        return (int.from_bytes(secret, "little") % top | top) & -self.cofactor

    def public_key(self, secret: bytes) -> bytes:
        return self.shared(secret, self.base.to_bytes(self.size, "little"))

    def shared(self, secret: bytes, peer: bytes) -> bytes:
        """Takes any bytes. A point of small order, on the curve or its twist, gives all zeros."""
        p, u = self.p, int.from_bytes(peer, "little") % (1 << self.p.bit_length())
        pair = [(1, 0), (u, 1)]  # x(mP) and x((m + 1)P) as fractions, for the leading bits m of the scalar
        for bit in map(int, bin(self.clamp(secret))[2:]):
            (x, z), (x_other, z_other) = pair[bit], pair[1 - bit]
            pair[1 - bit] = (x * x_other - z * z_other) ** 2 % p, u * (x * z_other - z * x_other) ** 2 % p
            pair[bit] = (x * x - z * z) ** 2 % p, 4 * x * z * (x * x + self.a * x * z + z * z) % p
        x, z = pair[0]
        return (x * pow(z, -1, p) % p if z else 0).to_bytes(self.size, "little")


XDH = {"x25519": Xdh(2**255 - 19, 486662, 8, 9), "x448": Xdh(2**448 - 2**224 - 1, 156326, 4, 5)}
