"""What a file says of a curve, on its way to a spec. The spec loader does all the checking of the mathematics."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import yaml

from curvesmith.generator.algebra.primes import is_prime, smooth_part
from curvesmith.generator.errors import CurvesmithError, SpecError
from curvesmith.generator.spec import Spec, bundled, load, loads
from curvesmith.generator.spec.fields import MAX_FIELD_BITS
from curvesmith.generator.spec.loader import MAX_DESCRIPTION, MAX_NAME


class UnsupportedError(CurvesmithError):
    """The curve may be sound, but no spec can describe it."""


class ParametersError(CurvesmithError):
    """The file is well formed, but its numbers do not make the group that it claims."""


class Imported(NamedTuple):
    """`notes` say where the spec departs from the file."""

    spec: Spec
    notes: tuple[str, ...]

    @property
    def text(self) -> str:
        return "".join(f"# {note}\n" for note in self.notes) + self.spec.text


@dataclass
class Draft:
    """`name` and `description` are the file's own text. `field` and `equation` hold spec keys, made from numbers."""

    name: str
    description: str
    field: dict[str, str]
    equation: dict[str, str]
    order: int
    cofactor: int | None = None
    generator: tuple[str, str] | None = None
    notes: list[str] = dataclasses.field(default_factory=list)

    def finish(self, overrides: Sequence[str] = ()) -> Imported:
        if self.generator is None:
            self._take_prime_subgroup()
            self.notes.append("The file gives no generator, so this one is derived.")
        curve: dict[str, object] = {**self.equation, "order": hex(self.order)}
        curve["cofactor"] = None if self.cofactor is None else hex(self.cofactor)
        curve["generator"] = self.generator and dict(zip("xy", self.generator, strict=True))
        tree = {"name": _prefix(self.name), "description": _plain(self.description), "field": self.field}
        try:
            return Imported(loads(yaml.safe_dump(tree | {"curve": curve}), overrides), tuple(self.notes))
        except SpecError as error:
            if error.where == "--set":
                raise
            raise ParametersError(f"the curve's parameters are wrong: {error.key}: {error.cause}") from None

    def _take_prime_subgroup(self) -> None:
        """With no generator to go by, some sources give the number of all points as the order."""
        if self.cofactor in (1, None) and 0 < self.order.bit_length() <= 2 * MAX_FIELD_BITS + 1 and self.order > 0:
            small = smooth_part(self.order, 1 << 16)
            if 1 < small < self.order and is_prime(self.order // small):
                self.order, self.cofactor = self.order // small, small
                self.notes.append("The file's order counts every point. Its large prime factor is the order here.")


def binary_field(exponents: Iterable[int]) -> dict[str, str]:
    return {"polynomial": " + ".join(f"z^{exponent}" for exponent in exponents)}


def check_size(bits: int) -> None:
    if bits > MAX_FIELD_BITS:
        raise UnsupportedError(f"this field has more than {MAX_FIELD_BITS:,} bits, which is the limit.")


def normal_basis() -> UnsupportedError:
    return UnsupportedError("this curve is given in a normal basis. curvesmith supports only polynomial bases.")


def _prefix(name: str) -> str:
    """A C prefix that resembles the name: P-256 gives p256, and BLS12-381 gives bls12_381."""
    words = re.sub(r"(?<=[a-z])-(?=[0-9])", "", name.lower())
    prefix = "_".join(re.findall("[a-z0-9]+", words))[:MAX_NAME]
    if prefix in bundled():  # its own name may keep clear of another library's symbols
        return load(prefix).name
    try:
        return loads(f"name: '{prefix}'\nfield: {{prime: 5}}").name
    except SpecError:
        return f"curve_{prefix}"[:MAX_NAME].rstrip("_")


def _plain(text: str) -> str:
    """The text on one line, with a space to break up whatever would end or extend a comment."""
    text = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    return re.sub(r"(?<=/)(?=\*)|(?<=[*?])(?=/)", " ", text)[: MAX_DESCRIPTION // 2].rstrip("\\ ")
