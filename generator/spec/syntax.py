"""Parses numbers as people copy them, and arithmetic on them, into a tree."""

from __future__ import annotations

import re
from dataclasses import dataclass

from curvesmith.generator.spec.document import quote

MAX_BITS = 65536
MAX_DEPTH = 100
MAX_TOKENS = 10_000


class NumberError(Exception):
    """A value that cannot be read or computed. The caller adds the file, line and key."""


@dataclass(frozen=True)
class Power:
    base: Expression
    exponent: Expression


@dataclass(frozen=True)
class Chain:
    """Operations of one precedence, from left to right. It is flat so that a long sum needs no deep recursion."""

    first: Expression
    rest: tuple[tuple[str, Expression], ...]


Expression = int | str | Power | Chain
"""A str is a symbol, such as i or z."""

_LOOKALIKES = {
    **dict.fromkeys([0x2010, 0x2011, 0x2012, 0x2013, 0x2014, 0x2212, 0xFE63, 0xFF0D], "-"),
    **dict.fromkeys([0xB7, 0xD7, 0x2217, 0x22C5], "*"),
    **dict.fromkeys([0xAD, 0x200B, 0x2060, 0xFEFF], ""),
    0x2C6: "^",
    0xFB00: "ff",
    ord("{"): "(",
    ord("}"): ")",
}
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_COLON_BYTES = re.compile(r"[0-9a-f]{2}(?:: ?[0-9a-f]{2})++:?")
_DECIMAL_GROUPS = re.compile(r"-?(?:[0-9]++(?: [0-9]++)++|[1-9][0-9]{0,2}(?:,[0-9]{3})++)")
_BOTH_BASES = re.compile(r"([0-9]{1,40}) \((0x[0-9a-f]{1,40})\)")
_TOKEN = re.compile(r"0x[0-9a-f_ ]*+|[0-9][0-9_]*+|[a-z][a-z0-9]*+|\*\*|[^ ]")


def too_large() -> NumberError:
    return NumberError(f"a value here passes 2^{MAX_BITS}, the limit.\nCheck the exponents.")


def _normalise(text: str) -> str:
    """Undo what PDFs, OpenSSL and line wrapping do to a number."""
    text = " ".join(text.translate(_LOOKALIKES).lower().split())
    digits = str.maketrans(_SUPERSCRIPTS, "0123456789")
    text = re.sub(f"[{_SUPERSCRIPTS}]+", lambda run: f"^({run[0].translate(digits)})", text, count=MAX_TOKENS)
    if _COLON_BYTES.fullmatch(text):
        return "0x" + text.replace(":", "")
    if _DECIMAL_GROUPS.fullmatch(text):
        return text.replace(" ", "").replace(",", "")
    if (both := _BOTH_BASES.fullmatch(text)) and int(both[1]) == int(both[2], 16):
        return both[1]
    return text


def _literal(token: str) -> int:
    digits = token.removeprefix("0x").replace(" ", "").replace("_", "")
    if not digits:
        raise NumberError("no hex digits follow 0x.")
    digits = digits.lstrip("0")
    if len(digits) > MAX_BITS // 3:
        raise too_large()
    base, value = 16 if token.startswith("0x") else 10, 0
    for start in range(0, len(digits), 600):  # Python may be set to refuse decimals of over 640 digits
        piece = digits[start : start + 600]
        value = value * base ** len(piece) + int(piece, base)
    if value > 1 << MAX_BITS:
        raise too_large()
    return value


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[str] = []
        for match in _TOKEN.finditer(text):
            if len(self.tokens) == MAX_TOKENS:
                raise NumberError(
                    f"this has over {MAX_TOKENS:,} numbers and signs, the limit.\nGive its value instead."
                )
            self.tokens.append("^" if match[0] == "**" else match[0])
        self.tokens = ["", *reversed(self.tokens)]

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in wanted else None

    def unexpected(self) -> NumberError:
        token = self.tokens[-1]
        cause = f"cannot read {quote(self.text)} as a number: " + (
            f"unexpected {quote(token)}" if token else "it ends early"
        )
        return NumberError(
            f"{cause}.\nWrite whole numbers, in decimal or in hex after 0x, with + - * / ^ and brackets."
        )

    def sum(self, depth: int) -> Expression:
        first, rest = self.product(depth), []
        while sign := self.take("+", "-"):
            rest.append((sign, self.product(depth)))
        return Chain(first, tuple(rest)) if rest else first

    def product(self, depth: int) -> Expression:
        """A symbol may follow a factor without a sign, as in 2i, except after a divisor: 1/2i could mean two things."""
        first, sign = self.power(depth), "*"
        rest = []
        while (explicit := self.take("*", "/")) or (sign == "*" and self.tokens[-1][:1].isalpha()):
            sign = explicit or "*"
            rest.append((sign, self.power(depth)))
        return Chain(first, tuple(rest)) if rest else first

    def power(self, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            raise NumberError(f"this nests more than {MAX_DEPTH} deep, the limit.\nGive its value instead.")
        if sign := self.take("+", "-"):
            return Chain(0, ((sign, self.power(depth + 1)),))
        base: Expression
        if self.take("("):
            base = self.sum(depth + 1)
            if not self.take(")"):
                raise self.unexpected()
        elif re.match("[0-9]", self.tokens[-1]):
            base = _literal(self.tokens.pop())
        elif re.match("[a-z]", self.tokens[-1]):
            base = self.tokens.pop()
        else:
            raise self.unexpected()
        return Power(base, self.power(depth + 1)) if self.take("^") else base


def parse(text: str) -> Expression:
    """The tree of an expression. Powers group to the right and bind tighter than a sign: -2^2 is -4."""
    text = _normalise(text)
    if re.fullmatch("[0-9a-f ]++", text) and re.search("[a-f]", text):
        raise NumberError(f"{quote(text)} is not a decimal number.\nIf it is hex, put 0x before it.")
    parser = _Parser(text)
    expression = parser.sum(0)
    if parser.tokens[-1]:
        raise parser.unexpected()
    return expression
