"""The cases that every library on one curve is given, as the columns of c/adapter.h."""

import random
from collections.abc import Iterable

from curvesmith.generator.algebra.curves import Curve, Point
from curvesmith.generator.algebra.fields import BinaryField, Element
from curvesmith.generator.spec import Spec

SCALARS, CASES, POINTS, ELEMENTS = 4096, 256, 64, 8
COLUMNS = (
    *("curve", "elements", "scalars", "points", "g2_points", "seeds"),
    *("public_key", "ecdsa_sign", "xdh_public_key", "eddsa_public_key", "eddsa_sign", "pairing"),
)


def make_inputs(spec: Spec) -> dict[str, list[bytes]]:
    """The columns that follow from the spec alone. They are the same in every run, so that runs can be compared."""
    chance = random.Random(0)
    field = spec.field
    roots = (field.element_at(chance.randrange(1, field.order)) for _ in range(ELEMENTS))
    columns = {"elements": [_encode([root * root]) for root in roots]}
    if spec.curve is None or spec.generator is None:
        return columns
    modulus = field.polynomial if isinstance(field, BinaryField) else field.characteristic
    elements = [*spec.curve.coefficients.values(), *spec.generator]
    numbers = [modulus, *(element.coefficients[0] for element in elements), spec.order]
    scalar_bytes = _bytes_in(spec.order)
    columns["curve"] = [number.to_bytes(_bytes_in(max(numbers))) for number in numbers]
    columns["scalars"] = [chance.randrange(1, spec.order).to_bytes(scalar_bytes) for _ in range(SCALARS)]
    columns["seeds"] = [chance.randbytes(64) for _ in range(CASES)]
    columns["points"] = _points(spec.curve, spec.generator, POINTS)
    if spec.pairing is not None:
        columns["g2_points"] = _points(spec.pairing.twist, spec.pairing.g2, ELEMENTS)
    return columns


def _points(curve: Curve, point: Point, count: int) -> list[bytes]:
    """3P, 9P, 27P and so on: cheap to make, never the identity, and no two signed sums of them meet by design."""
    rows = []
    for _ in range(count):
        point = curve.add(curve.add(point, point), point)
        assert point is not None
        rows.append(_encode(point))
    return rows


def _encode(elements: Iterable[Element]) -> bytes:
    return b"".join(
        value.to_bytes(element.field.byte_length // len(element.coefficients))
        for element in elements
        for value in element.coefficients
    )


def _bytes_in(number: int) -> int:
    return (number.bit_length() + 7) // 8
