"""Reads and checks the `field` section."""

from curvesmith.generator.algebra import gf2
from curvesmith.generator.algebra.fields import BinaryField, Field, PrimeField, QuadraticField
from curvesmith.generator.algebra.primes import is_prime
from curvesmith.generator.spec import numbers
from curvesmith.generator.spec.document import Document, Value

MAX_FIELD_BITS = 2048


def read_field(document: Document) -> Field:
    """The field that a spec without a pairing describes."""
    if polynomial := document.get("field.polynomial"):
        if other := document.get("field.prime") or document.get("field.extension"):
            raise other.error("this does not go with field.polynomial, which makes a binary field.\nKeep one of them.")
        return _binary_field(polynomial)
    base = _prime_field(document.require("field.prime", "the prime, or field.polynomial for a binary field"))
    extension = document.get("field.extension")
    return _quadratic_field(extension, base) if extension else base


def _prime_field(value: Value) -> PrimeField:
    p = numbers.integer(value)
    if p <= 3:
        raise value.error("the prime must be above 3.\nFor a binary field, give field.polynomial instead.")
    if p.bit_length() > MAX_FIELD_BITS:
        raise value.error(f"this number has {p.bit_length():,} bits; the limit is {MAX_FIELD_BITS:,}.")
    if not is_prime(p):
        factor = next((f": {k} divides it" for k in range(2, 1000) if p % k == 0), "")
        raise value.error(f"this {p.bit_length()}-bit number is not prime{factor}.\nCheck it against its source.")
    return PrimeField(p)


def _quadratic_field(value: Value, base: PrimeField) -> QuadraticField:
    terms = numbers.polynomial(value, base.p, "i", 2)
    advice = f"Give an irreducible quadratic in i, such as i^2 + {-first_non_square(base)}."
    if 2 not in terms:
        raise value.error(f"this is not a quadratic.\n{advice}")
    c1, c0 = (base(terms.get(k, 0)) / terms[2] for k in (1, 0))
    if (c1 * c1 - 4 * c0).is_square():
        raise value.error(f"this polynomial is reducible: it has a root modulo the prime.\n{advice}")
    return QuadraticField(base.p, *c1.coefficients, *c0.coefficients)


def first_non_square(field: PrimeField) -> int:
    """The first of -1, -2, -3, ... that is not a square."""
    return next(-k for k in range(1, field.p) if not field(-k).is_square())


def _binary_field(value: Value) -> BinaryField:
    bits = sum(1 << k for k in numbers.polynomial(value, 2, "zxt", MAX_FIELD_BITS))
    if bits < 4:
        raise value.error("the degree must be at least 2.\nGive an irreducible polynomial, such as z^7 + z + 1.")
    if not gf2.is_irreducible(bits):
        raise value.error(
            f"this polynomial of degree {bits.bit_length() - 1} is reducible, so it makes no field.\n"
            "Check its terms against its source."
        )
    return BinaryField(bits)
