"""Bounds the stack that each C function can use, without a compiler.

A compiler may inline any function into any caller, where its variables then stay while the caller makes other calls.
So the bound counts the variables of everything that a function can reach, not only those along one chain of calls.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from curvesmith.generator.interface.csource import Definition, NotConstantError, Scope

PER_CALL = 160  # the return address, saved registers, outgoing arguments, spills and padding
AT_THE_END = 384  # the red zone or the C library's leaf functions, and what a kernel saves on Windows
MARGIN = 8  # one part in so many on top, for a compiler that keeps two copies of an inlined function's variables
ROUNDING = 128
WIPER, WIPER_MACRO = "wipe_stack", "WIPED"  # the one function whose frame has a size that its caller chooses


class Stack(NamedTuple):
    """Bytes, in optimised code."""

    assembly: int
    portable: int


def stack_bounds(
    scope: Scope, functions: Mapping[str, list[Definition]], kernels: Mapping[str, Stack]
) -> dict[str, Stack]:
    """The bytes for each function on each back end. `kernels` has those of each symbol that is defined elsewhere."""
    bodies = {name: "".join(body for _, body in definitions) for name, definitions in functions.items()}
    named = {name: set(re.findall(r"(?<![.>])\b\w+", body)) - {name} for name, body in bodies.items()}
    variables = {name: _variables(scope, name, body) for name, body in bodies.items() if name != WIPER}

    @cache
    def reach(name: str) -> frozenset[str]:
        return frozenset({name}).union(*(reach(callee) for callee in named[name] & variables.keys()))

    @cache
    def calls(name: str) -> int:
        return 1 + max((calls(callee) for callee in named[name] & variables.keys()), default=0)

    def bound(name: str, backend: int) -> int:
        reached = reach(name)
        deepest = max((kernels[symbol][backend] for f in reached for symbol in named[f] & kernels.keys()), default=0)
        wiped = [scope.value(size) for f in reached for size in re.findall(rf"{WIPER_MACRO}\(([^,]+),", bodies[f])]
        total = sum(variables[f] for f in reached) + PER_CALL * calls(name) + deepest
        if wiped:
            area = max(wiped) + scope.value(("ASSEMBLY_STACK", "PORTABLE_STACK")[backend])
            above = sum(variables[f] + PER_CALL for f in reached if WIPER_MACRO in bodies[f] or f == name)
            total = max(total, above + PER_CALL + area) + scope.value("WIPE_GAP")
        return -(-(total + total // MARGIN + AT_THE_END) // ROUNDING) * ROUNDING

    return {name: Stack(bound(name, 0), bound(name, 1)) for name in variables}


def _variables(scope: Scope, name: str, body: str) -> int:
    try:
        sizes = scope.inner().declare(body)
    except NotConstantError as error:
        raise AssertionError(f"cannot bound the stack of {name}: write the length [{error}] more plainly") from None
    return sum(size.bytes + -size.bytes % 16 if size.bytes > 8 else 8 for size in sizes)
