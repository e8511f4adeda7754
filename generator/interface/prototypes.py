"""The public functions as data, read from the header, whose comments are completed on the way."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from curvesmith.generator.interface.frames import Stack
from curvesmith.generator.interface.names import STAND_IN, adopt

# What each operation computes, whatever its type. A comment above the prototype in the template adds to it.
EQUATIONS = {
    "add": "r = {0} + {1}.",
    "sub": "r = {0} - {1}.",
    "mul": "r = {0} * {1}.",
    "neg": "r = -{0}.",
    "sqr": "r = {0}^2.",
    "inv": "r = 1/{0}.",
    "double": "r = 2{0}.",
    "pow": "r = {0}^{1}.",
    "one": "r = 1.",
    "identity": "r = the identity.",
    "generator": "r = the generator G.",
    "select": "r = {1} if {2} is true, else {0}.",
    "equal": "Whether {0} = {1}.",
    "is_zero": "Whether {0} = 0.",
    "is_identity": "Whether {0} is the identity.",
    "from_u64": "r = {0}, reduced.",
    "to_bytes": "Writes the canonical bytes of {0}.",
    "from_affine": "r = ({0}, {1}), if that is a point of this type.",
    "to_affine": "(x, y) = the coordinates of {0} on the spec's curve, if it has any.",
    "mul_base": "r = {0} * G, for the generator G.",
    "xdh": "Writes the secret that is shared with the peer.",
    "xdh_public_key": "Writes the public key of the secret.",
    "eddsa_public_key": "Writes the public key of the secret.",
    "eddsa_sign": "Writes the signature of the message.",
    "eddsa_verify": "Whether sig is the key's signature of the message.",
    "ecdsa_sign": "Writes a signature of the digest.",
    "ecdsa_verify": "Whether sig is the key's signature of the digest.",
    "pairing": "r = e({0}, {1}).",
    "precompute": "r = the lines of {0}.",
}
_PROTOTYPE = re.compile(
    r"(?:^/\* (?!----)(?P<comment>(?:(?!\*/).)*)\*/\n)?"
    r"^(?P<code>(?:\w+_MUST_USE )?(?P<returns>\w[\w ]*? \*?)(?P<name>\w+)\((?P<parameters>[^()]*)\);)"
    r"|/\*.*?\*/",  # any other comment is passed over whole, whatever it quotes
    re.MULTILINE | re.DOTALL,
)


class Parameter(NamedTuple):
    name: str
    type: str  # without the library's prefix
    pointer: bool
    const: bool

    @property
    def is_output(self) -> bool:
        return self.pointer and not self.const


@dataclass(frozen=True)
class Prototype:
    """`name` is without the library's prefix. It is `operation` on the type `owner`, or a function of its own."""

    name: str
    owner: str | None
    operation: str
    returns: str
    parameters: tuple[Parameter, ...]
    contract: str
    stack: Stack

    @property
    def timing(self) -> str:
        variable = re.search(r"_(vartime|verify)(_|$)", self.name)
        return "Variable time." if variable else "Constant time."


def complete_header(
    library: str, header: str, types: list[str], stacks: Mapping[str, Stack]
) -> tuple[str, list[Prototype]]:
    """The header with a contract, a timing class and the stack's bounds above each function; and those functions."""
    prefix, found = STAND_IN, []

    def complete(match: re.Match[str]) -> str:
        if not match["name"]:
            return match[0]
        name = match["name"].removeprefix(f"{prefix}_")
        owner = max((kind for kind in types if name.startswith(f"{kind}_")), key=len, default=None)
        operation = name.removeprefix(f"{owner}_")
        parameters = tuple(_parameter(prefix, text) for text in match["parameters"].split(",") if text != "void")
        contract = _contract(operation, parameters, adopt(library, " ".join((match["comment"] or "").split())))
        stack = stacks[match["name"]]
        found.append(Prototype(name, owner, operation, match["returns"].strip(), parameters, contract, stack))
        facts = f"{found[-1].timing} Stack: at most {stack.assembly} bytes, or {stack.portable} in portable C."
        lines = [*textwrap.wrap(contract, 114, break_on_hyphens=False), facts]
        return "\n/* " + "\n   ".join(lines) + f" */\n{match['code']}"

    return re.sub(r"\n{3,}", "\n\n", _PROTOTYPE.sub(complete, header)), found


def _parameter(prefix: str, text: str) -> Parameter:
    *_, kind, name = words = re.findall(r"\w+", text.partition("[")[0])
    return Parameter(name, kind.removeprefix(f"{prefix}_"), "*" in text or "[" in text, "const" in words)


def _contract(operation: str, parameters: tuple[Parameter, ...], comment: str) -> str:
    if comment and not comment.endswith((".", "?")):
        comment += "."
    equation = EQUATIONS.get(re.sub(r"_(vartime|ctx|ph)$", "", operation), "")
    if comment.startswith("r = "):
        return comment
    inputs = [parameter.name for parameter in parameters if not parameter.is_output]
    return f"{equation.format(*inputs)} {comment}".strip()
