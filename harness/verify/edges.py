"""Integers that make carries happen. A uniform sample meets such a carry about once in 2^64 draws."""

from functools import cache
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
