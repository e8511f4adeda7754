"""Polynomials over GF(2), held as integers whose bit k is the coefficient of z^k."""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate


def span(basis: list[int]) -> list[int]:
    """Every sum of the basis: entry n has those members whose bit is set in n."""
    table = [0]
    for member in basis:
        table += [entry ^ member for entry in table]
    return table


def multiply(a: int, b: int) -> int:
    """The carry-less product."""
    if a < b:
        a, b = b, a
    low = span([a << k for k in range(4)])
    high = [entry << 4 for entry in low]
    product = 0
    for byte in b.to_bytes((b.bit_length() + 7) // 8):
        product = product << 8 ^ (high[byte >> 4] ^ low[byte & 15])
    return product


def square(a: int) -> int:
    """Squaring puts a zero between the bits, as does reading the binary digits in base 4."""
    return int(f"{a:b}", 4)


def remainder(a: int, modulus: int) -> int:
    """a mod modulus, one bit at a time."""
    length = modulus.bit_length()
    while (shift := a.bit_length() - length) >= 0:
        a ^= modulus << shift
    return a


def quotient(a: int, modulus: int) -> int:
    result, length = 0, modulus.bit_length()
    while (shift := a.bit_length() - length) >= 0:
        a, result = a ^ modulus << shift, result | 1 << shift
    return result


def exponents(a: int) -> list[int]:
    """The powers of z that occur in `a`, highest first."""
    return [k for k in reversed(range(a.bit_length())) if a >> k & 1]


@lru_cache(maxsize=8)
def reducer(modulus: int) -> Callable[[int], int]:
    """A fast `remainder` for products of two reduced polynomials: folds if the modulus is sparse, else uses tables."""
    degree, *tail = exponents(modulus)
    mask = (1 << degree) - 1

    def fold(a: int) -> int:
        while high := a >> degree:
            a &= mask
            for k in tail:
                a ^= high << k
        return a

    if not tail or 8 * len(tail) <= degree - tail[0]:
        return fold

    powers = list(accumulate(range(degree + 7), lambda a, _: remainder(a << 1, modulus), initial=modulus & mask))
    tables = [span(powers[k : k + 8]) for k in range(0, degree, 8)]

    def look_up(a: int) -> int:
        for table, byte in zip(tables, (a >> degree).to_bytes(len(tables), "little"), strict=True):
            a ^= table[byte]
        return a & mask

    return look_up


def invert(a: int, modulus: int) -> int:
    """1/a by Euclid's algorithm."""
    u, v, g, h = a, modulus, 1, 0
    while u > 1:
        shift = u.bit_length() - v.bit_length()
        if shift < 0:
            u, v, g, h, shift = v, u, h, g, -shift
        u ^= v << shift
        g ^= h << shift
    if not u:
        raise ZeroDivisionError("this polynomial has no inverse")
    return g


def is_irreducible(modulus: int) -> bool:
    """Rabin's test: z^(2^m) = z, and z^(2^k) - z is prime to the modulus for each proper divisor k of m."""
    degree = modulus.bit_length() - 1
    if degree < 1:
        return False
    reduce = reducer(modulus)
    z = power = reduce(2)
    for k in range(1, degree):
        power = reduce(square(power))
        if degree % k == 0:
            u, v = modulus, power ^ z
            while v:
                u, v = v, remainder(u, v)
            if u != 1:
                return False
    return reduce(square(power)) == z
