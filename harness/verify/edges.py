"""Integers that make carries happen. A uniform sample meets such a carry about once in 2^64 draws."""

from collections.abc import Sequence
from functools import cache
from math import isqrt
from random import Random

WORD = 2**64
_EDGE_LIMBS = (0, 0, 0, 1, 2, 2**32 - 1, 2**32, 2**63 - 1, 2**63, WORD - 2**32, WORD - 2, WORD - 1, WORD - 1, WORD - 1)
_POOL_LIMBS = 12_000


def limb_count(value: int) -> int:
    return max(1, (value.bit_length() + 63) // 64)


def small(random: Random, bits: int = 72) -> int:
    """A number of either sign whose length is uniform, up to a little over one limb."""
    return random.getrandbits(random.randrange(bits + 1)) * random.choice((1, -1))


def limb_patterns(random: Random, modulus: int, limbs: int, count: int) -> list[int]:
    """Numbers whose limbs are 0, 1, 2^63, 2^64 - 1, their neighbours, the modulus's own, or now and then random."""
    values = [0] * count
    for position in reversed(range(limbs)):
        own = modulus >> (64 * position) & (WORD - 1)
        near = [limb % WORD for limb in (own, own, own - 1, own + 1, -own, ~own)]
        choices = [*(_EDGE_LIMBS * 8), *(near * 6), *(random.getrandbits(64) for _ in range(24))]
        values = [value << 64 | limb for value, limb in zip(values, random.choices(choices, k=count), strict=True)]
    return values


def corners(low: int, high: int, modulus: int) -> list[int]:
    """The ends of [low, high], and the neighbours of the multiples of the modulus that are nearest them and 0."""
    multiples = (0, modulus, 2 * modulus, high - high % modulus, low + -low % modulus)
    values = [low, high, low + 1, high - 1, *(multiple + step for multiple in multiples for step in (0, -1, 1))]
    return [value for value in dict.fromkeys(values) if low <= value <= high]


def near_landmarks(random: Random, low: int, high: int, modulus: int, count: int) -> list[int]:
    """Numbers a small step from a corner, from half the modulus or from a power of two. Some fall outside the range."""
    bits = high.bit_length()
    landmarks = [*corners(low, high, modulus), modulus // 2, 1 << bits, 1 << (bits - 1), 1 << modulus.bit_length()]
    return [
        (random.choice(landmarks) if random.random() < 0.8 else 1 << random.randrange(bits + 1))
        + small(random, random.choice((4, 16, 72)))
        for _ in range(count)
    ]


@cache
def edge_pool(low: int, high: int, modulus: int) -> list[int]:
    """A few thousand awkward numbers in [low, high], the same ones every time."""
    random, limbs = Random(0), limb_count(high - low)
    count, mask = _POOL_LIMBS // max(4, limbs), (1 << (high - low).bit_length()) - 1
    patterns = [value & mask for value in limb_patterns(random, modulus, limbs, count)]
    # Keeping the low limbs of a pattern that is too large puts it just under the bound.
    low_limbs = WORD ** (limbs - 1)
    under_bound = [high - (high - value) % low_limbs for value in patterns if value > high]
    values = [*patterns, *under_bound, *near_landmarks(random, low, high, modulus, count // 2)]
    values += [-value for value in values if low < 0]
    return corners(low, high, modulus) + [value for value in values if low <= value <= high]


def awkward_factors(random: Random, p: int, partners: Sequence[int | None]) -> list[int]:
    """For each partner (None for a square), a factor that puts edge limbs where no edge operand does.

    They go in the product's high half, or in the quotient and remainder after some rounds of Montgomery's reduction.
    """
    limbs, bits, count = limb_count(p), p.bit_length(), len(partners)
    highs, remainders, quotients = (limb_patterns(random, p, size, count) for size in (2 * limbs, limbs, limbs))
    factors = []
    for partner, high, remainder, quotient in zip(partners, highs, remainders, quotients, strict=True):
        if random.random() < 0.3 or (partner is not None and partner % 2 == 0):
            high %= (p if partner is None else partner + 1) << bits
            factors.append((isqrt(high) if partner is None else high // max(1, partner)) + random.getrandbits(1))
            continue
        shift = 64 * random.randint(1, limbs)
        edge_on_top = (quotient % (1 << shift - (64 * limbs - bits)) << 64 * limbs) // p  # of quotient * p
        quotient = random.choice((quotient, edge_on_top, edge_on_top + 1, random.getrandbits(shift)))
        if partner is None:
            quotient += -(p + quotient) % 8  # The product is then 1 modulo 8, as an odd square is.
        low = (remainder << shift) - quotient % (1 << shift) * p
        factors.append((_odd_root(low, bits) if partner is None else low * pow(partner, -1, 1 << bits)) % (1 << bits))
    return factors


def _odd_root(square: int, bits: int) -> int:
    """A square root modulo 2^bits of a number that is 1 modulo 8, by Newton's iteration for the inverse root."""
    inverse = 1
    for _ in range(bits.bit_length()):
        inverse = inverse * (3 - square * inverse * inverse >> 1) % (4 << bits)
    return square * inverse
