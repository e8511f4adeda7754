"""Each coordinate system's formulas, on exact elements, against the affine group law; and each table's schedule."""

import random

import pytest
import sympy

from curvesmith.generator.algebra.curves import Edwards, JacobiQuartic, Weierstrass
from curvesmith.generator.algebra.fields import PrimeField
from curvesmith.generator.formulas import xz
from curvesmith.generator.formulas.edwards import Extended
from curvesmith.generator.formulas.inverted import InvertedLaw, ProjectiveEdwardsLaw, triple_extended
from curvesmith.generator.formulas.laws import Projective
from curvesmith.generator.formulas.montgomery import XZ
from curvesmith.generator.formulas.quartic import QuarticLaw
from curvesmith.generator.formulas.weierstrass import ChudnovskyLaw, JacobianLaw, ProjectiveLaw, double_affine
from curvesmith.generator.plan import schedules
from curvesmith.harness import reference

# Two different polynomials of small degree all but never agree at a random point of so large a field.
F = PrimeField(2**127 - 1)
CHANCE = random.Random(0)


def some():
    return F(CHANCE.randrange(1, F.order))


def some_point(curve):
    return next(filter(None, iter(lambda: curve.lift(some()) or (), None)))


def weights(curve):
    return {Weierstrass: (2, 3), Edwards: (1, 1), JacobiQuartic: (1, 2)}[type(curve)]


def public(curve, point):
    (x, y), (i, j), z = point, weights(curve), some()
    return Extended(x * z, y * z, z, x * y * z) if isinstance(curve, Edwards) else Projective(x * z**i, y * z**j, z)


def affine(curve, p):
    i, j = weights(curve)
    assert not isinstance(p, Extended) or p.t * p.z == p.x * p.y
    return p.x / p.z**i, p.y / p.z**j


A, D, C = some(), some(), some()
SYSTEMS = [
    *(
        (kind, Weierstrass(F, a, D), c)
        for kind in (JacobianLaw, ChudnovskyLaw, ProjectiveLaw)
        for a, c in ((A, None), (0, None), (-3 * C**2, C))
    ),
    *((kind, Edwards(F, A, D), None) for kind in (InvertedLaw, ProjectiveEdwardsLaw)),
    *((QuarticLaw, JacobiQuartic(F, A, d), None) for d in (1, D)),
    (QuarticLaw, JacobiQuartic(F, (C**2 + 1) / (C**2 - 1), 1), C),
]


@pytest.mark.parametrize("squarings", [False, True])
@pytest.mark.parametrize(("kind", "curve", "c"), SYSTEMS)
def test_a_law_is_the_group_law(kind, curve, c, squarings):
    law, p, q = kind(curve.a, curve.coefficients.get("d"), c, squarings), some_point(curve), some_point(curve)
    acc, cached = law.open(public(curve, p)), law.cache(law.open(public(curve, q)))

    def point(result):
        result = result._make(map(F, result))
        assert result == law.open(law.close(result)) or len(result) == 3  # any further coordinates are kept right
        return affine(curve, law.close(result))

    assert [point(times(acc)) for times in (law.double, law.triple, law.quintuple)] == [
        curve.mul(k, p) for k in (2, 3, 5)
    ]
    for entry in (cached, law.normalised(cached, 1 / getattr(cached, law.denominator))):
        assert point(law.start(entry)) == q
        assert point(law.add(acc, entry)) == curve.add(p, q)
        assert point(law.add(acc, law.negated(entry))) == curve.add(p, curve.neg(q))
        assert point(law.double_add(acc, entry)) == curve.add(curve.mul(2, p), q)


@pytest.mark.parametrize("squarings", [False, True])
@pytest.mark.parametrize(("kind", "curve", "c"), SYSTEMS)
def test_first_steps_from_an_affine_entry(kind, curve, c, squarings):
    law, p, q = kind(curve.a, curve.coefficients.get("d"), c, squarings), some_point(curve), some_point(curve)
    cached = [law.cache(law.open(public(curve, point))) for point in (p, q)]
    first, second = (law.normalised(entry, 1 / getattr(entry, law.denominator)) for entry in cached)
    acc = law.unit(law.start(first))
    results = [law.double(acc), law.triple(acc), law.quintuple(acc), law.add(acc, second), law.add(acc, cached[1])]
    expected = [*(curve.mul(k, p) for k in (2, 3, 5)), *[curve.add(p, q)] * 2]
    assert [affine(curve, law.close(result)) for result in results] == expected
    assert all(result == law.open(law.close(result)) for result in results if len(result) > 3)


@pytest.mark.parametrize("squarings", [False, True])
@pytest.mark.parametrize("affine_p", [False, True])
def test_the_quartics_multiples_on_symbols(affine_p, squarings):
    """P, 3P and 5P differ by 2P in turn, so x(kP + 2P) x(kP - 2P) = (x(kP)^2 - x(2P)^2)/(1 - d x(kP)^2 x(2P)^2)."""
    _, y, x, z, a, d = sympy.ring("y, x, z, a, d", sympy.QQ)
    law, z = QuarticLaw(a, d, None, squarings), 1 if affine_p else z
    p = law.open(Projective(x, y, z))

    def vanishes(polynomial):
        return not polynomial.rem(y**2 - d * x**4 - 2 * a * x**2 * z**2 - z**4)

    def reduced(point):
        return point._make(c.rem(y**2 - d * x**4 - 2 * a * x**2 * z**2 - z**4) for c in point)

    two, three, five = (reduced(times(p)) for times in (law.double, law.triple, law.quintuple))
    for before, middle, after in ((law.open(Projective(-x, y, z)), p, three), (p, three, five)):
        top, bottom = middle.xx * two.zz - middle.zz * two.xx, middle.zz * two.zz - d * middle.xx * two.xx
        assert vanishes(before.x * after.x * bottom - before.z * after.z * top)
    for point in (two, three, five):
        assert vanishes(point.y**2 - d * point.xx**2 - 2 * a * point.xx * point.zz - point.zz**2)


@pytest.mark.parametrize(("kind", "curve", "c"), [system for system in SYSTEMS if system[0].exceptions])
def test_z_stays_zero_after_an_exception(kind, curve, c):
    law, p = kind(curve.a, curve.coefficients.get("d"), c, True), some_point(curve)
    entry, other = (law.cache(law.open(public(curve, point))) for point in (p, some_point(curve)))
    stuck = law.add(law.open(public(curve, p)), law.negated(entry))
    later = [
        law.double(stuck),
        law.triple(stuck),
        law.quintuple(stuck),
        law.add(stuck, other),
        law.double_add(stuck, other),
    ]
    assert not any(acc.z for acc in (stuck, *later))


def test_the_quartics_dual_law_and_the_reference_model():
    curve = JacobiQuartic(F, A, D)
    p, q = some_point(curve), some_point(curve)
    assert affine(curve, QuarticLaw(A, D).add_dual(public(curve, p), public(curve, q))) == curve.add(p, q)
    a, d, x1, y1, x2, y2, *total = (value.coefficients[0] for value in (A, D, *p, *q, *curve.add(p, q)))
    model = reference.curves.JacobiQuartic(reference.fields.PrimeField(F.order), a, d)
    assert model.add((x1, y1), (x2, y2)) == tuple(total)


def test_tripling_in_extended_coordinates():
    curve = Edwards(F, A, D)
    p = some_point(curve)
    assert affine(curve, triple_extended(public(curve, p), A).extended()) == curve.mul(3, p)


def test_affine_doubling_and_the_weierstrass_ladder():
    curve = Weierstrass(F, A, D)
    p, q = some_point(curve), some_point(curve)
    assert double_affine(Projective(*p, 1), A, 1 / (2 * p[1])) == curve.mul(2, p)
    low, high = (XZ(point[0] * z, z) for point, z in ((q, some()), (curve.add(q, p), some())))
    twice, total = xz.double(low, A, D), xz.add(low, high, p[0], A, D)
    assert (twice.x / twice.z, total.x / total.z) == (curve.mul(2, q)[0], curve.add(curve.mul(2, q), p)[0])
    assert affine(curve, xz.recover(low, high, *p, A, D)) == q


def follow(schedule, points):
    """Runs a schedule on numbers. A move may read only what was known before its round."""
    table, running = {}, None
    for moves in schedule:
        known, before = dict(table), running
        for move in moves:
            if move.op == "add":
                results = {move.plus: before + known[move.source], move.minus: before - known[move.source]}
            else:
                sources = {"point": points, "entry": known}.get(move.op)
                running = sources[move.source] if sources else before * (2 if move.op == "double" else 3)
                results = {move.plus: running}
            assert not table.keys() & set(move.results)
            table |= {slot: results[slot] for slot in move.results}
    return [table[slot] for slot in range(len(table))]


@pytest.mark.parametrize("schedule", [schedules.chain, schedules.cmo, schedules.lg])
def test_a_schedule_makes_each_odd_multiple_once(schedule):
    for count in range(1, 129):
        assert follow(schedule(count), [1]) == list(range(1, 2 * count, 2))


@pytest.mark.parametrize("count", [1, 2, 4])
def test_the_joint_schedule(count):
    odd = range(1, 2 * count, 2)
    pairs = [c + sign * d * 1j for c in odd for d in odd for sign in (1, -1)]
    assert follow(schedules.joint(count, differences=True), [1, 1j]) == [*odd, *(d * 1j for d in odd), *pairs]


def test_inversions_in_affine_coordinates():
    """Besides the one that makes P affine: log2(k) + 1 for CMO, and those of the thesis's Table 3.3 for LG."""
    assert [len(schedules.cmo(count)) - 1 for count in (4, 8, 16)] == [3, 4, 5]
    assert [len(schedules.lg(count)) - 1 for count in (4, 8, 16)] == [3, 6, 11]
