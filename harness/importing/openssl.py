"""Reads what `openssl ecparam` writes: SEC 1's ECDomainParameters, in PEM or DER, named or explicit."""

import json
import re
import subprocess
from typing import Any

from asn1crypto import core, parser, pem

from curvesmith.generator.algebra.curves import BinaryCurve
from curvesmith.generator.errors import CurvesmithError, SpecError
from curvesmith.generator.spec.document import Document, quote
from curvesmith.generator.spec.fields import read_field
from curvesmith.generator.spec.groups import read_curve
from curvesmith.harness.build import require_tools
from curvesmith.harness.importing.draft import (
    Draft,
    ParametersError,
    UnsupportedError,
    binary_field,
    check_size,
    normal_basis,
)

# SEC 1, section C.1
PRIME_FIELD, BINARY_FIELD = "1.2.840.10045.1.1", "1.2.840.10045.1.2"
NORMAL, TRINOMIAL, PENTANOMIAL = (f"{BINARY_FIELD}.3.{number}" for number in (1, 2, 3))

PARAMETERS = ("EC PARAMETERS", "SM2 PARAMETERS")
PRIVATE_KEY = (
    "this is a private key, not a curve's parameters. Nothing in it was used.\n"
    "`openssl ec -in KEY -param_out` writes its parameters alone."
)
DAMAGED = "this file is damaged, or is neither EC parameters (PEM or DER) nor JSON from the std-curves database."


def draft(data: bytes) -> Draft:
    der = _unarmored(data) if b"-----BEGIN" in data else data
    parameters = _decode(der)
    if isinstance(parameters, str):
        return _named(parameters, der)
    return _explicit(parameters, "imported", "Explicit EC parameters")


def _unarmored(data: bytes) -> bytes:
    if re.search(rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY", data):
        raise CurvesmithError(PRIVATE_KEY)
    try:
        blocks = list(pem.unarmor(data.removeprefix(b"\xef\xbb\xbf"), multiple=True))
    except ValueError:
        raise CurvesmithError("this file is damaged: its PEM block is cut short or is not base64.") from None
    found: list[bytes] = [der for label, _, der in blocks if label in PARAMETERS]
    if len(found) != 1:
        labels = ", ".join(quote(label) for label, _, _ in blocks[:5])
        raise CurvesmithError(f"this file should hold one block of EC PARAMETERS, but it holds: {labels}.")
    return found[0]


def _decode(der: bytes) -> Any:
    """Sequences become lists, and object identifiers dotted text. A tagged member stays as it is."""

    def plain(value: Any) -> Any:
        if isinstance(value, core.Sequence):
            return [plain(core.load(member)) if member[0] < 0x40 else member for member in _members(value.contents)]
        return value.native

    try:
        return plain(core.load(der, strict=True))
    except (ValueError, TypeError, KeyError, RecursionError):
        raise CurvesmithError(DAMAGED) from None


def _members(contents: bytes) -> list[bytes]:
    members, start = [], 0
    while start < len(contents):
        members.append(contents[start : start + parser.peek(contents[start:])])
        start += len(members[-1])
    return members


def _named(oid: str, der: bytes) -> Draft:
    """The file holds only a name, so OpenSSL is asked what it stands for."""
    if not re.fullmatch(r"[0-9.]{1,100}", oid):
        raise CurvesmithError(DAMAGED)
    require_tools("openssl")

    def openssl(*arguments: str) -> bytes:
        result = subprocess.run(["openssl", *arguments], input=der, capture_output=True, check=False)
        if result.returncode != 0:
            raise CurvesmithError(
                f"the OpenSSL on this machine does not know the named curve {oid}.\n"
                "Write the file again with `-param_enc explicit`, where it is known."
            )
        return result.stdout

    # `ecparam -in` would do in one step, but OpenSSL 3.0 cannot read back all the DER that it writes.
    name = openssl("asn1parse", "-inform", "DER").decode(errors="replace").rpartition(":")[2].strip()
    explicit = openssl("ecparam", "-name", name, "-param_enc", "explicit", "-outform", "DER")
    return _explicit(_decode(explicit), name, f"{name} ({oid})")


def _explicit(parameters: Any, name: str, description: str) -> Draft:
    match parameters:
        case [1 | 2 | 3, [str(kind), modulus], [bytes(a), bytes(b), *_], bytes(base), int(order), *rest]:
            field, bits = _field(kind, modulus)
            equation = {"form": "weierstrass" if "prime" in field else "binary", "a": _hex(a), "b": _hex(b)}
            cofactor = rest[0] if rest and isinstance(rest[0], int) and rest[0] else None
            curve = Draft(name, description, field, equation, order, cofactor)
            curve.generator = _point(base, curve, (bits + 7) // 8)
            return curve
        # SEC 1's ECPrivateKey; PKCS #8, plain and encrypted; an RSA or DSA key
        case [1, bytes(), *_] | [0 | 1, [str(), *_], bytes(), *_] | [[str(), *_], bytes()] | [0, int(), int(), *_]:
            raise CurvesmithError(PRIVATE_KEY)
        case [[str(), *_], tuple()]:
            raise CurvesmithError("this is a public key.\n`openssl ec -pubin -param_out` writes its parameters alone.")
        case None:
            raise CurvesmithError("these parameters are implicit: they name no curve.")
    raise CurvesmithError(DAMAGED)


def _field(kind: str, modulus: Any) -> tuple[dict[str, str], int]:
    """The spec's keys for the field, and its bits."""
    match kind == PRIME_FIELD, kind == BINARY_FIELD, modulus:
        case True, _, int(p):
            check_size(p.bit_length())
            return {"prime": hex(p)}, p.bit_length()
        case _, True, [int(), str(basis), *_] if basis == NORMAL:
            raise normal_basis()
        case _, True, [int(degree), str(basis), terms] if basis in (TRINOMIAL, PENTANOMIAL):
            check_size(degree)
            middle = terms if isinstance(terms, list) else [terms]
            if degree > 0 and all(isinstance(term, int) and 0 < term < degree for term in middle):
                return binary_field([degree, *middle, 0]), degree
        case False, False, _:
            raise UnsupportedError(f"the field type {quote(kind)} is not supported: it is neither prime nor binary.")
    raise CurvesmithError(DAMAGED)


def _hex(data: bytes) -> str:
    return hex(int.from_bytes(data))


def _point(data: bytes, curve: Draft, size: int) -> tuple[str, str]:
    """SEC 1, section 2.3.4, and X9.62's hybrid form, which adds a sign to both coordinates."""
    if len(data) == 1 + 2 * size and data[0] in (4, 6, 7):
        return _hex(data[1 : 1 + size]), _hex(data[1 + size :])
    if len(data) != 1 + size or data[0] not in (2, 3):
        raise CurvesmithError("this file is damaged: its generator is not an encoded point.")
    document = Document(json.dumps({"field": curve.field, "curve": curve.equation}).encode(), "")
    try:
        equation = read_curve(document, read_field(document))
    except SpecError as error:
        raise ParametersError(f"these parameters are wrong: {error.key}: {error.cause}") from None
    x = int.from_bytes(data[1:])
    point = equation.lift(equation.field(x)) if x < equation.field.order else None
    if point is None:
        raise ParametersError("these parameters are wrong: no point of the curve has the generator's x.")
    sign = point[1] / point[0] if isinstance(equation, BinaryCurve) and x else point[1]
    if sign.sgn0 != data[0] & 1:
        point = equation.neg(point)
    assert point
    return hex(x), hex(point[1].coefficients[0])
