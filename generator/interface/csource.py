"""Reads just enough of the generator's own C to know its functions and the sizes of their variables."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_BASIC = {"void": 1, "bool": 1, "char": 1, "int": 4, "unsigned": 4, "long": 8, "size_t": 8, "ptrdiff_t": 8}
_BASIC["void"] = 1  # for pointers to it
_BASIC |= {f"{sign}int{8 * size}_t": size for sign in ("", "u") for size in (1, 2, 4, 8)}
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}
_QUALIFIERS = r"(?:(?:const|volatile|UNUSED)\s+)*"


class NotConstantError(ValueError):
    """An array's length is not known before the program runs."""


class Size(NamedTuple):
    bytes: int
    alignment: int


@dataclass
class Scope:
    """The sizes of types and variables, and the text of constants."""

    types: dict[str, Size] = field(default_factory=lambda: {name: Size(n, n) for name, n in _BASIC.items()})
    variables: dict[str, Size] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)

    def inner(self) -> Scope:
        return Scope(dict(self.types), dict(self.variables), dict(self.constants))

    def value(self, expression: str) -> int:
        def size(match: re.Match[str]) -> str:
            name = match[1] or match[2]
            return str((self.types | self.variables)[name].bytes) if name in self.types | self.variables else "unknown"

        def evaluate(node: ast.expr) -> int:
            match node:
                case ast.Constant(int(number)):
                    return number
                case ast.Name(name) if name in self.constants:
                    return self.value(self.constants[name])
                case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                    return _OPERATORS[type(sign)](evaluate(left), evaluate(right))
            raise NotConstantError(expression)

        if choice := re.fullmatch(r"[^?]*\?([^?:]*):([^?:]*)", expression):  # the larger will do for a bound
            return max(self.value(choice[1]), self.value(choice[2]))
        text = re.sub(r"sizeof(?: *\((\w+)\)| +(\w+))", size, " ".join(expression.split()))
        try:
            return evaluate(ast.parse(text, mode="eval").body)
        except SyntaxError:
            raise NotConstantError(expression) from None

    def declare(self, block: str) -> list[Size]:
        """Learns what a block declares, at any depth, and returns the sizes of its variables that are not static."""
        sizes = []
        for statement in _split(block, ";"):
            statement = statement.strip()
            if match := re.match(r"(?:typedef )?enum \{([^}]*)\} *(\w*)", statement):
                self.constants.update(re.findall(r"(\w+) = ([^,]+)", match[1]))
                self.types[match[2]] = self.types["int"]
            elif declaration := self._declaration(re.sub(r"^(typedef|static|extern) ", "", statement)):
                if statement.startswith("typedef"):
                    self.types.update(self._declarators(*declaration))
                elif not statement.startswith(("static", "extern")):
                    for name, size in self._declarators(*declaration):
                        self.variables[name] = size
                        sizes.append(size)
            elif "{" in statement:  # loops and conditions, and the statement that follows the last of them
                start = statement.index("{")
                end = _closing(statement, start)
                sizes += self.declare(statement[start + 1 : end]) + self.declare(statement[end + 1 :])
        return sizes

    def _declaration(self, statement: str) -> tuple[Size, str] | None:
        """The size of the statement's type, and what follows the type."""
        if match := re.match(_QUALIFIERS + r"(struct|union) \{", statement):
            end = _closing(statement, match.end() - 1)
            members = self.inner().declare(statement[match.end() : end])
            alignment, total = max(member.alignment for member in members), 0
            for member in members:
                start = total + -total % member.alignment if match[1] == "struct" else 0
                total = max(total, start + member.bytes)
            return Size(total + -total % alignment, alignment), statement[end + 1 :]
        match = re.match(_QUALIFIERS + r"(\w+)\s+(?=[\w*])", statement)
        return (self.types[match[1]], statement[match.end() :]) if match and match[1] in self.types else None

    def _declarators(self, base: Size, text: str) -> Iterator[tuple[str, Size]]:
        for declarator in _split(text, ","):
            left, _, initialiser = declarator.partition("=")
            size = Size(8, 8) if re.match(r"\s*\(?\*", left) else base
            if vector := re.search(r"vector_size\((\d+)\)", left):
                size = Size(int(vector[1]), int(vector[1]))
            for length in re.findall(r"\[([^]]*)\]", left):
                count = self.value(length) if length else len(_split(initialiser.strip()[1:-1], ","))
                size = Size(size.bytes * count, size.alignment)
            yield re.findall(r"\w+", re.sub(r"\bconst\b", "", left))[0], size


class Definition(NamedTuple):
    head: str
    body: str


def without_comments(text: str) -> str:
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def read(text: str) -> tuple[Scope, dict[str, list[Definition]]]:
    """The file's scope, and its functions by name. Both sides of most #ifs are read, so a name may have several."""
    text = without_comments(text).replace("\\\n", "").replace('extern "C" {', "")
    scope = Scope(constants=dict(re.findall(r"^#define (\w+) (.+)", text, re.MULTILINE)))
    functions: dict[str, list[Definition]] = {}

    def take(match: re.Match[str]) -> str:
        functions.setdefault(match[2], []).append(Definition(match[1], match[3]))
        return ""

    text = re.sub(r"(#ifdef __OPTIMIZE__.*?)#else.*?#endif", r"\1", text, flags=re.DOTALL)
    text = re.sub(r"^ *#.*", "", text, flags=re.MULTILINE)
    text = re.sub(r"^(\w[^\n;{}=]*?)(\w+)\((?!\()[^;{}]*\)\n\{(.*?)^\}", take, text, flags=re.MULTILINE | re.DOTALL)
    scope.declare(re.sub(r"^\}$", "", text, flags=re.MULTILINE))  # the brace that closes extern "C"
    return scope, functions


def _split(text: str, separator: str) -> list[str]:
    """Splits where no bracket is open."""
    parts, depth, start = [], 0, 0
    for match in re.finditer(r"[][(){};,]", text):
        depth += (match[0] in "([{") - (match[0] in ")]}")
        if match[0] == separator and depth == 0:
            parts.append(text[start : match.start()])
            start = match.end()
    return [*parts, text[start:]]


def _closing(text: str, start: int) -> int:
    depth = 0
    for match in re.finditer(r"[{}]", text[start:]):
        depth += 1 if match[0] == "{" else -1
        if depth == 0:
            return start + match.start()
    raise ValueError("a brace is left open")
