"""Ed25519 and Ed448 of RFC 8032. `context` is None for the plain form, which on Ed448 is the empty context."""

import hashlib
from abc import ABC, abstractmethod

from curvesmith.harness.reference.encodings import Rfc8032
from curvesmith.harness.reference.group import Group


class EdDsa(ABC):
    def __init__(self, group: Group) -> None:
        self.group, self.encoding = group, Rfc8032(group.curve)
        self.size = self.encoding.size

    @abstractmethod
    def hash(self, data: bytes) -> bytes: ...

    @abstractmethod
    def prehash(self, message: bytes) -> bytes: ...

    @abstractmethod
    def domain(self, context: bytes | None, prehashed: bool) -> bytes: ...

    def expand(self, secret: bytes) -> tuple[int, bytes]:
        """The secret scalar, and the prefix that nonces are drawn from."""
        digest, top = self.hash(secret), 1 << (self.group.field.order.bit_length() - 1)
        return (int.from_bytes(digest[: self.size], "little") % top | top) & -self.group.cofactor, digest[self.size :]

    def challenge(self, prefix: bytes, message: bytes, context: bytes | None = None, prehashed: bool = False) -> int:
        data = self.domain(context, prehashed) + prefix + (self.prehash(message) if prehashed else message)
        return int.from_bytes(self.hash(data), "little") % self.group.order

    def public_key(self, secret: bytes) -> bytes:
        return self.encoding.encode(self.group.mul_base(self.expand(secret)[0]))

    def sign(
        self, secret: bytes, message: bytes, context: bytes | None = None, prehashed: bool = False
    ) -> bytes | None:
        if len(context or b"") > 255:
            return None
        scalar, prefix = self.expand(secret)
        nonce = self.challenge(prefix, message, context, prehashed)
        commitment = self.encoding.encode(self.group.mul_base(nonce))
        k = self.challenge(commitment + self.public_key(secret), message, context, prehashed)
        return commitment + ((nonce + k * scalar) % self.group.order).to_bytes(self.size, "little")

    def verify(
        self, signature: bytes, public: bytes, message: bytes, context: bytes | None = None, prehashed: bool = False
    ) -> bool:
        """The cofactored equation hSB = hR + hkA, with canonical A and R, and S below the order."""
        group, commitment, s = self.group, signature[: self.size], int.from_bytes(signature[self.size :], "little")
        keys, commitments = self.encoding.decode(public), self.encoding.decode(commitment)
        if not keys or not commitments or s >= group.order or len(context or b"") > 255:
            return False
        k = self.challenge(commitment + public, message, context, prehashed)
        right = group.curve.add(commitments[0], group.mul(k, keys[0]))
        return bool(group.mul_base(group.cofactor * s) == group.mul(group.cofactor, right))


class Ed25519(EdDsa):
    def hash(self, data: bytes) -> bytes:
        return hashlib.sha512(data).digest()

    def prehash(self, message: bytes) -> bytes:
        return self.hash(message)

    def domain(self, context: bytes | None, prehashed: bool) -> bytes:
        if context is None:
            return b""
        return b"SigEd25519 no Ed25519 collisions" + bytes([prehashed, len(context)]) + context


class Ed448(EdDsa):
    def hash(self, data: bytes) -> bytes:
        return hashlib.shake_256(data).digest(114)

    def prehash(self, message: bytes) -> bytes:
        return hashlib.shake_256(message).digest(64)

    def domain(self, context: bytes | None, prehashed: bool) -> bytes:
        return b"SigEd448" + bytes([prehashed, len(context or b"")]) + (context or b"")


EDDSA: dict[str, type[EdDsa]] = {"ed25519": Ed25519, "ed448": Ed448}
