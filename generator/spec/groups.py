"""Reads the `curve` section, and checks that its order, cofactor and generator are right."""

from dataclasses import dataclass

from curvesmith.generator.algebra import orders
from curvesmith.generator.algebra.curves import (
    BinaryCurve,
    Curve,
    Edwards,
    JacobiQuartic,
    Montgomery,
    Point,
    Weierstrass,
)
from curvesmith.generator.algebra.fields import BinaryField, Field
from curvesmith.generator.algebra.primes import is_prime, smooth_part
from curvesmith.generator.spec import numbers
from curvesmith.generator.spec.document import Document, Value

COUNTABLE = 1 << 14
"""Curves over fields of up to this many elements have their points counted."""


@dataclass(frozen=True)
class Group:
    """A curve of order * cofactor points, with a generator of its subgroup of prime order."""

    curve: Curve
    order: int
    cofactor: int
    generator: Point


@dataclass(frozen=True)
class _Form:
    curve: type[Weierstrass | Edwards | Montgomery | BinaryCurve | JacobiQuartic]
    equation: str
    coefficients: dict[str, int | None]  # with their defaults
    singular_when: str


_FORMS = {
    "weierstrass": _Form(Weierstrass, "y^2 = x^3 + ax + b", {"a": None, "b": None}, "4a^3 + 27b^2 = 0"),
    "edwards": _Form(Edwards, "ax^2 + y^2 = 1 + dx^2y^2", {"a": None, "d": None}, "ad(a - d) = 0"),
    "montgomery": _Form(Montgomery, "by^2 = x^3 + ax^2 + x", {"a": None, "b": 1}, "b(a^2 - 4) = 0"),
    "binary": _Form(BinaryCurve, "y^2 + xy = x^3 + ax^2 + b", {"a": None, "b": None}, "b = 0"),
    "jacobi-quartic": _Form(JacobiQuartic, "y^2 = dx^4 + 2ax^2 + 1", {"a": None, "d": None}, "d(a^2 - d) = 0"),
}


def show(n: int) -> str:
    """An integer in the base that suits its size. Hex also stays clear of Python's limit on decimal digits."""
    return str(n) if abs(n) < 1 << 32 else f"{n:#x}"


def read_curve(document: Document, field: Field) -> Curve:
    """The curve's equation."""
    value = document.require("curve.form", f"one of: {', '.join(_FORMS)}")
    name = value.one_of(tuple(_FORMS))
    form = _FORMS[name]
    if isinstance(field, BinaryField) and name != "binary":
        raise value.error(f"the form {name} does not fit a binary field.\nUse binary: {_FORMS['binary'].equation}.")
    if name == "binary" and not isinstance(field, BinaryField):
        raise value.error(
            "the form binary needs field.polynomial.\n"
            "Over a prime, use weierstrass, edwards, montgomery or jacobi-quartic."
        )
    coefficients = {}
    for letter in "abd":
        key = f"curve.{letter}"
        if letter not in form.coefficients:
            if stray := document.get(key):
                raise stray.error(
                    f"the form {name}, {form.equation}, has no {letter}.\nRemove it or change curve.form."
                )
        elif (default := form.coefficients[letter]) is not None and not document.get(key):
            coefficients[letter] = field(default)
        else:
            coefficients[letter] = numbers.element(document.require(key, f"the {letter} of {form.equation}"), field)
    curve = form.curve(field, **coefficients)  # type: ignore[arg-type]  # the field was matched to the form above
    if curve.is_singular:
        key = "curve.a" if name == "montgomery" and coefficients["b"] else f"curve.{max(coefficients)}"
        raise document.error(key, f"the curve is singular: {form.singular_when}.\nCheck the coefficients.")
    return curve


def read_point(document: Document, key: str, curve: Curve) -> Point:
    """A point of the curve, given by x and y or in SEC 1's uncompressed form. None if the spec gives none."""
    field = curve.field
    if document.under(key):
        x, y = (numbers.element(document.require(f"{key}.{axis}", "both x and y"), field) for axis in "xy")
    elif value := document.optional(key):
        width = 8 * field.byte_length
        packed = isinstance(value.content, str) and "," not in value.content
        number = numbers.integer(value) if packed and field.degree != 2 else 0
        halves = [number >> shift & (1 << width) - 1 for shift in (width, 0)]
        if number >> 2 * width != 4 or max(halves) >= field.order:
            raise value.error("this is not a point.\nWrite {x: ..., y: ...}, or the byte 04, x and y as OpenSSL does.")
        x, y = map(field, halves)
    else:
        return None
    if not curve.contains((x, y)):
        raise document.error(
            key,
            "this point is not on the curve.\nCheck x, y and the coefficients, or leave it out to have one derived.",
        )
    if (x, y) == curve.identity:
        raise document.error(key, "this point is the identity.\nGive another, or leave it out to have one derived.")
    return x, y


def read_group(document: Document, curve: Curve, generator: Point) -> Group:
    """Check the order and cofactor, and check the generator or derive one."""
    value = document.require("curve.order", "the prime order r of the subgroup; PARI/GP's ellcard counts the points")
    count = orders.count_points(curve) if curve.field.order <= COUNTABLE else None
    order = _read_order(value, curve.field, count)
    cofactor = _read_cofactor(document, curve, order, count)
    if cofactor % order == 0:
        raise value.error(
            "the order divides the cofactor.\nChoose a prime that divides the number of points just once."
        )
    point = generator or orders.first_generator(curve, cofactor)
    if point is not None and curve.mul(order, point) == curve.identity:
        return Group(curve, order, cofactor, point)
    if generator and (count or (cofactor > 1 and _order_divides(curve, generator, order, cofactor))):
        raise document.error(
            "curve.generator",
            "this point is on the curve but outside the subgroup of that order.\n"
            "Multiply it by the cofactor, or leave it out to have one derived.",
        )
    subject = "the generator" if generator else "a subgroup of the curve"
    raise value.error(f"this prime is not the order of {subject}.\nCheck both against their source.")


def _order_divides(curve: Curve, point: Point, order: int, cofactor: int) -> bool:
    """Tells a wrong generator from a wrong order. On the largest fields, a better message is not worth the wait."""
    return curve.field.order.bit_length() <= 1536 and curve.mul(order * cofactor, point) == curve.identity


def _read_order(value: Value, field: Field, count: int | None) -> int:
    order = numbers.integer(value)
    counted = f" The curve has {count} points." if count else ""
    if order < 5:
        raise value.error(f"the order must be a prime of at least 5.{counted}")
    if order >= orders.hasse_interval(field.order).stop:
        raise value.error(
            f"no curve over this field has so many points (Hasse's bound).{counted}\nCheck it against its source."
        )
    if is_prime(order):
        return order
    small = smooth_part(order, 1 << 12)
    if small == order and order < 1 << 64:
        small //= max(k for k in range(2, 1 << 12) if order % k == 0 and is_prime(k))
    if small > 1 and order // small >= 5 and is_prime(prime := order // small):
        raise value.error(
            f"this number is not prime: it is {show(small)} times a {prime.bit_length()}-bit prime.\n"
            f"Give that prime as the order, with cofactor: {show(small)}.\nThe prime is {show(prime)}."
        )
    raise value.error(
        f"this number is not prime.{counted}\nGive the prime order of the subgroup, without the cofactor."
    )


def _read_cofactor(document: Document, curve: Curve, order: int, count: int | None) -> int:
    """The cofactor that is right if the curve has a point of this order, which the caller goes on to check."""
    interval = range(count, count + 1) if count else orders.hasse_interval(curve.field.order)
    least, most = -(-interval.start // order), (interval.stop - 1) // order
    if least > most:
        cause = f"the curve has {count} points" if count else "Hasse's bound limits the number of points"
        raise document.error(
            "curve.order", f"{cause}, and no multiple of this prime fits.\nCheck it and the coefficients."
        )
    value = document.optional("curve.cofactor")
    if value is None:
        if least < most:
            raise document.error(
                "curve.cofactor",
                "this key is missing, and the order is too small to determine it.\n"
                "Add the number of points divided by the order.",
            )
        return least
    cofactor = numbers.integer(value)
    if least == most != cofactor:
        raise value.error(f"with this order, the cofactor can only be {show(least)}.\nCorrect it, or leave it out.")
    trials = max(1, 2048 // curve.field.order.bit_length()) if curve.field.order >> 128 else 32
    if least < most and not (least <= cofactor <= most and orders.passes_as_order(curve, order * cofactor, trials)):
        raise value.error("the order times this cofactor is not the number of points on the curve.\nCheck both.")
    return cofactor
