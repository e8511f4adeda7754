"""Each coordinate system's formulas, on exact elements, against the affine group law; and each table's schedule."""

import random

import pytest
import sympy

from curvesmith.generator.algebra.curves import Edwards, JacobiQuartic, Weierstrass
from curvesmith.generator.algebra.fields import PrimeField
from curvesmith.generator.formulas import affine as steps
from curvesmith.generator.formulas import xz
from curvesmith.generator.formulas.edwards import Extended
from curvesmith.generator.formulas.inverted import ExtendedLaw, InvertedLaw, ProjectiveEdwardsLaw, triple_extended
from curvesmith.generator.formulas.laws import Projective
from curvesmith.generator.formulas.montgomery import XZ
from curvesmith.generator.formulas.quartic import QuarticLaw
from curvesmith.generator.formulas.values import count
from curvesmith.generator.formulas.weierstrass import ChudnovskyLaw, JacobianLaw, ProjectiveLaw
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


def affine_entry(law, curve, point):
    fraction = law.fraction(public(curve, point))
    return law.normalised(fraction, 1 / fraction.z)


A, D, C = some(), some(), some()
SYSTEMS = [
    *(
        (kind, Weierstrass(F, a, D), c)
        for kind in (JacobianLaw, ChudnovskyLaw, ProjectiveLaw)
        for a, c in ((A, None), (0, None), (-3 * C**2, C))
    ),
    *((kind, Edwards(F, A, D), None) for kind in (InvertedLaw, ProjectiveEdwardsLaw)),
    *((QuarticLaw, JacobiQuartic(F, A, d), None) for d in (1, D)),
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
    for entry in (cached, affine_entry(law, curve, q)):
        assert point(law.start(entry)) == q
        assert point(law.add(acc, entry)) == curve.add(p, q)
        assert point(law.add(acc, law.negated(entry))) == curve.add(p, curve.neg(q))
        assert point(law.double_add(acc, entry)) == curve.add(curve.mul(2, p), q)


@pytest.mark.parametrize("squarings", [False, True])
@pytest.mark.parametrize(("kind", "curve", "c"), SYSTEMS)
def test_first_steps_from_an_affine_entry(kind, curve, c, squarings):
    law, p, q = kind(curve.a, curve.coefficients.get("d"), c, squarings), some_point(curve), some_point(curve)
    first, second = (affine_entry(law, curve, point) for point in (p, q))
    cached = law.cache(law.open(public(curve, q)))
    acc = law.unit(law.start(first))
    results = [law.double(acc), law.triple(acc), law.quintuple(acc), law.add(acc, second), law.add(acc, cached)]
    expected = [*(curve.mul(k, p) for k in (2, 3, 5)), *[curve.add(p, q)] * 2]
    assert [affine(curve, law.close(result)) for result in results] == expected
    assert all(result == law.open(law.close(result)) for result in results if len(result) > 3)


@pytest.mark.parametrize("squarings", [False, True])
@pytest.mark.parametrize("affine_p", [False, True])
@pytest.mark.parametrize("any_d", [False, True])
def test_the_quartics_multiples_on_symbols(any_d, affine_p, squarings):
    """P, 3P and 5P differ by 2P in turn, so x(kP + 2P) x(kP - 2P) = (x(kP)^2 - x(2P)^2)/(1 - d x(kP)^2 x(2P)^2)."""
    _, y, x, z, a, d = sympy.ring("y, x, z, a, d", sympy.QQ)
    d, z = d if any_d else 1, 1 if affine_p else z
    law = QuarticLaw(a, d, None, squarings)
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


@pytest.mark.parametrize(("a", "cost"), [(373, {"M": 8, "S": 4}), (A, {"M": 5, "S": 8})])
def test_the_quartic_triples_without_a_product_by_a_large_a(a, cost):
    law, curve = QuarticLaw(a, 1, squarings=True), JacobiQuartic(F, a, 1)
    p = some_point(curve)
    assert affine(curve, law.close(law.triple(law.open(public(curve, p))))) == curve.mul(3, p)
    counts = count(lambda new: law.triple(law.sum_type._make(new() for _ in law.sum_type._fields)))
    assert {kind: number for kind, number in counts.items() if kind != "A"} == cost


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


@pytest.mark.parametrize("squarings", [False, True])
@pytest.mark.parametrize(
    ("kind", "curve", "c"),
    [
        *(system for system in SYSTEMS if system[0] in (JacobianLaw, QuarticLaw)),
        *((ExtendedLaw, Edwards(F, a, D), None) for a in (A, -1)),
    ],
)
def test_the_formulas_of_a_table(kind, curve, c, squarings):
    """Both operands keep their stored values, and either may have Z = 1."""
    law, p, q = kind(curve.a, curve.coefficients.get("d"), c, squarings), some_point(curve), some_point(curve)

    def operands(point):
        plain = Extended(*point, 1, point[0] * point[1]) if kind is ExtendedLaw else Projective(*point, 1)
        return law.stored(law.open(public(curve, point))), law.unit(law.stored(law.open(plain)))

    for acc in operands(p):
        assert [affine(curve, law.close(times(acc))) for times in (law.double, law.triple)] == [
            curve.mul(k, p) for k in (2, 3)
        ]
        for entry in operands(q):
            assert affine(curve, law.close(law.add(acc, entry))) == curve.add(p, q)
            assert affine(curve, law.close(law.add(acc, law.negated(entry)))) == curve.add(p, curve.neg(q))


@pytest.mark.parametrize(
    ("law", "curve", "step"),
    [
        (JacobianLaw(A), Weierstrass(F, A, D), steps.weierstrass_sum()),
        (ProjectiveEdwardsLaw(A, D), Edwards(F, A, D), steps.edwards_sum(A, D)),
        (InvertedLaw(A, D), Edwards(F, A, D), steps.inverted_sum(A)),
        (QuarticLaw(A, D), JacobiQuartic(F, A, D), steps.quartic_sum(A, D)),
    ],
)
def test_conjugate_addition_in_affine_coordinates(law, curve, step):
    p, q = some_point(curve), some_point(curve)
    denominator, *kept = step.begin(*(law.start(affine_entry(law, curve, point)) for point in (p, q)))
    assert len(kept) == step.kept
    for sign, addend in ((1, q), (-1, curve.neg(q))):
        total = law.normalised(Projective(*step.finish(sign, 1 / denominator, *kept), 1), 1)
        assert total == affine_entry(law, curve, curve.add(p, addend))


@pytest.mark.parametrize(("k", "step"), [(2, steps.weierstrass_double(A)), (3, steps.weierstrass_triple(A))])
def test_multiples_in_affine_coordinates(k, step):
    curve = Weierstrass(F, A, D)
    p = some_point(curve)
    denominator, *kept = step.begin(Projective(*p, 1))
    assert (len(kept), step.finish(1 / denominator, *kept)) == (step.kept, curve.mul(k, p))


def test_the_weierstrass_ladder():
    curve = Weierstrass(F, A, D)
    p, q = some_point(curve), some_point(curve)
    low, high = (XZ(point[0] * z, z) for point, z in ((q, some()), (curve.add(q, p), some())))
    twice, total = xz.double(low, A, D), xz.add(low, high, p[0], A, D)
    assert (twice.x / twice.z, total.x / total.z) == (curve.mul(2, q)[0], curve.add(curve.mul(2, q), p)[0])
    assert affine(curve, xz.recover(low, high, *p, A, D)) == q


def follow(schedule, points, order=None):
    """Runs a schedule on numbers. A move may read only what was known before its round, and may not be exceptional."""
    table, running = {}, None
    for moves in schedule:
        known, before = dict(table), running
        for move in moves:
            if move.op == "add":
                results = {move.plus: before + known[move.source], move.minus: before - known[move.source]}
                assert not order or all((before + sign * known[move.source]) % order for sign in (1, -1))
            else:
                sources = {"point": points, "entry": known}.get(move.op)
                running = sources[move.source] if sources else before * (2 if move.op == "double" else 3)
                results = {move.plus: running}
            assert not table.keys() & set(move.results)
            table |= {slot: results[slot] for slot in move.results}
    return [table[slot] for slot in range(len(table))]


@pytest.mark.parametrize("method", ["chain", "cmo", "lg"])
def test_a_schedule_makes_each_odd_multiple_once_in_a_group_of_any_size(method):
    for order in (*sympy.primerange(5, 400), F.order):
        for n in range(1, min(128, order // 2) + 1):
            assert follow(schedules.odd_multiples(method, n, order), [1], order) == list(range(1, 2 * n, 2))


@pytest.mark.parametrize("count", [1, 2, 4])
def test_the_joint_schedule(count):
    odd = range(1, 2 * count, 2)
    pairs = [c + sign * d * 1j for c in odd for d in odd for sign in (1, -1)]
    assert follow(schedules.joint(count, F.order, differences=True), [1, 1j]) == [*odd, *(d * 1j for d in odd), *pairs]


def test_inversions_in_affine_coordinates():
    """Besides the one that makes P affine: log2(k) + 1 for CMO, and those of the thesis's Table 3.3 for LG."""
    assert [len(schedules.cmo(count)) - 1 for count in (4, 8, 16)] == [3, 4, 5]
    assert [len(schedules.lg(count, F.order)) - 1 for count in (4, 8, 16)] == [3, 6, 11]
