"""The self-test's inputs and known answers, worked out with the generator's exact arithmetic."""

import hashlib

from curvesmith.generator.algebra.curves import Point
from curvesmith.generator.algebra.fields import BinaryField, Element, Field
from curvesmith.generator.spec import Spec

MESSAGE = b"curvesmith self-test, 32 bytes.."


def known_answers(spec: Spec) -> dict[str, bytes]:
    a, b = _element(spec.field, "a"), _element(spec.field, "b")
    answers = {"a": _bytes(a), "b": _bytes(b), "mixed": _bytes((a * b + a) * (a * a - b)), "inverse": _bytes(a**-1)}
    if spec.curve is None:
        return answers
    curve, order = spec.curve, spec.order

    def scalar(value: int) -> bytes:
        return (value % order).to_bytes((order.bit_length() + 7) // 8)

    k, l = (1 + _number(label, order - 1) for label in "kl")
    first, second = curve.mul(k, spec.generator), curve.mul(k * l % order, spec.generator)
    shared = curve.mul(spec.cofactor % order, second)
    assert first and second and shared
    answers |= {"k": scalar(k), "l": scalar(l), "kl": scalar(k * l), "message": MESSAGE}
    answers |= {"k_g": _bytes(*first), "kl_g": _bytes(*second), "shared_x": _bytes(shared[0])}

    if spec.field.degree != 2 or isinstance(spec.field, BinaryField):  # ECDSA, with l as the secret and k as the nonce
        digest = int.from_bytes(MESSAGE) >> max(8 * len(MESSAGE) - order.bit_length(), 0)
        r = first[0].coefficients[0] % order
        s = (digest + r * l) * pow(k, -1, order) % order
        answers |= {"ecdsa": scalar(r) + scalar(s)} if r and s else {}
    if spec.protocol:
        answers |= _eddsa(spec) if spec.protocol.startswith("ed") else _xdh(spec)
    return answers


def _number(label: str, below: int) -> int:
    return int.from_bytes(hashlib.shake_256(label.encode()).digest(below.bit_length() // 8 + 9)) % below


def _element(field: Field, label: str) -> Element:
    value = 1 + _number(label, field.order - 1)
    if isinstance(field, BinaryField) or field.degree == 1:
        return field(value)
    return field(divmod(value, field.characteristic))


def _bytes(*elements: Element) -> bytes:
    return b"".join(
        coefficient.to_bytes(element.field.byte_length // len(element.coefficients))
        for element in elements
        for coefficient in element.coefficients
    )


def _clamped(spec: Spec, secret: bytes) -> int:
    """As in both RFCs: a multiple of the cofactor, with as many bits as the prime."""
    top = 1 << spec.field.order.bit_length() - 1
    return int.from_bytes(secret, "little") % top & -spec.cofactor | top


def _base_multiple(spec: Spec, k: int) -> tuple[int, int]:
    assert spec.curve
    point: Point = spec.curve.mul(k % spec.order, spec.generator)
    assert point
    return point[0].coefficients[0], point[1].coefficients[0]


def _xdh(spec: Spec) -> dict[str, bytes]:
    """RFC 7748, section 6, with one secret for both sides."""
    size = spec.field.byte_length
    secret = hashlib.shake_256(b"secret").digest(size)
    k = _clamped(spec, secret)
    public, shared = (_base_multiple(spec, n)[0].to_bytes(size, "little") for n in (k, k * k))
    return {"secret": secret, "public_key": public, "agreed": shared}


def _eddsa(spec: Spec) -> dict[str, bytes]:
    """RFC 8032, sections 5.1.6 and 5.2.6."""
    size = spec.field.order.bit_length() // 8 + 1
    domain = b"SigEd448\0\0" if spec.protocol == "ed448" else b""

    def digest(data: bytes) -> bytes:
        return hashlib.shake_256(data).digest(2 * size) if domain else hashlib.sha512(data).digest()

    def encoded(k: int) -> bytes:
        x, y = _base_multiple(spec, k)
        return (y | (x & 1) << 8 * size - 1).to_bytes(size, "little")

    secret = hashlib.shake_256(b"secret").digest(size)
    s = _clamped(spec, digest(secret)[:size])
    r = int.from_bytes(digest(domain + digest(secret)[size:] + MESSAGE), "little")
    public, commitment = encoded(s), encoded(r)
    k = int.from_bytes(digest(domain + commitment + public + MESSAGE), "little")
    signature = commitment + ((r + k * s) % spec.order).to_bytes(size, "little")
    return {"secret": secret, "public_key": public, "signature": signature}
