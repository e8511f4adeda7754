"""Decides whether one build is faster than another, on a machine whose noise is unknown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import hypot, log, sqrt
from statistics import fmean

from curvesmith.harness.bench import statistics
from curvesmith.harness.bench.statistics import Figure
from curvesmith.harness.bench.timing import Lane, time_lanes

COPIES = 2  # processes for each side: each has its own addresses, and their difference shows the noise
STANDARD_ERRORS = 3
_MEDIAN_ERROR = 1.86  # of a normal sample's median, in half interquartile ranges, times the root of its size


@dataclass(frozen=True)
class Difference:
    """`fraction` is negative if the challenger is the faster. `noise` is the size that proves nothing."""

    fraction: float
    noise: float

    @property
    def real(self) -> bool:
        return abs(self.fraction) > self.noise


def measure(lanes: Sequence[Lane], seconds: float) -> list[Figure]:
    time_lanes(lanes, seconds, lambda fraction: None)
    quiet = statistics.quiet_load(batch for lane in lanes for batch in lane.batches)
    return [statistics.summarise(lane.batches, lane.calls, quiet) for lane in lanes]


def difference(old: Sequence[Figure], new: Sequence[Figure], floor: float) -> Difference:
    """From each side's copies. The noise is the largest of `floor`, the copies' disagreement and the sampling error."""
    sides = [[figure.cycles for figure in side] for side in (old, new)]
    disagreement = max(max(side) / min(side) - 1 for side in sides)
    error = hypot(*(_error(figure) / len(side) for side in (old, new) for figure in side))
    return Difference(fmean(sides[1]) / fmean(sides[0]) - 1, max(floor, disagreement, STANDARD_ERRORS * error))


def _error(figure: Figure) -> float:
    return _MEDIAN_ERROR * figure.spread / sqrt(figure.quiet_batches if figure.settled else 1)


def gains(differences: Mapping[str, Difference]) -> set[str]:
    """The operations that became faster, or none unless the geometric mean fell, with the noise and without it."""
    real = {name: each for name, each in differences.items() if each.real}
    if any(sum(log(1 + each.fraction) for each in some.values()) >= 0 for some in (differences, real)):
        return set()
    return {name for name, each in real.items() if each.fraction < 0}
