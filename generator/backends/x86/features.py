"""Where CPUID reports each feature that a profile may name (Intel's manual, volume 2A, under CPUID)."""

from collections.abc import Iterable
from typing import NamedTuple

# By /proc/cpuinfo's name: leaf, register, bit.
BITS = {
    "pclmulqdq": (1, "ecx", 1),
    "ssse3": (1, "ecx", 9),
    "sse4_1": (1, "ecx", 19),
    "sse4_2": (1, "ecx", 20),
    "movbe": (1, "ecx", 22),
    "osxsave": (1, "ecx", 27),
    "avx": (1, "ecx", 28),
    "bmi1": (7, "ebx", 3),
    "avx2": (7, "ebx", 5),
    "bmi2": (7, "ebx", 8),
    "adx": (7, "ebx", 19),
    "vpclmulqdq": (7, "ecx", 10),
}
WIDE_VECTORS = frozenset({"avx", "avx2", "vpclmulqdq"})  # of no use unless the operating system saves their state


class Query(NamedTuple):
    """Every bit of `mask` must be set in this register."""

    leaf: int
    register: str
    mask: int
    features: list[str]


def queries(features: Iterable[str]) -> list[Query]:
    """With "osxsave" among them, XGETBV must be asked next."""
    needed = set(features)
    if needed & WIDE_VECTORS:
        needed |= {"avx", "osxsave"}
    found = []
    for place in sorted({BITS[feature][:2] for feature in needed}):
        names = sorted(feature for feature in needed if BITS[feature][:2] == place)
        found.append(Query(*place, sum(1 << BITS[name][2] for name in names), names))
    return found
