"""The kernels and C for tables that follow a schedule: the chain, CMO, and LG in its three cases."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from curvesmith.generator.formulas import jacobian, multiples, weierstrass
from curvesmith.generator.formulas.jacobian import Affine, Jacobian
from curvesmith.generator.library.systems import System
from curvesmith.generator.passes.kernel import FLAG, Argument, Scope, reads, updates, writes
from curvesmith.generator.passes.trace import ALWAYS, NEVER
from curvesmith.generator.plan import schedules
from curvesmith.generator.plan.recodings import Joint
from curvesmith.generator.plan.schedules import Schedule


def _once(
    system: System, suffix: str, doc: str, formula: Callable[[Scope], Mapping[str, Any]], /, **params: Argument
) -> None:
    """Several tables may ask for one kernel."""
    name = f"{system.name}_{suffix}"
    if all(kernel.name != name for kernel, _ in system.f.contents.kernels):
        system.f.kernel(name, doc, formula, int(suffix.startswith("times_")), **params)


def add_multiple(system: System, base: int) -> None:
    """Defines g_times_3 or g_times_5."""
    doc, acc = f"acc = {base} acc", updates(system.accumulator)
    _once(system, f"times_{base}", doc, lambda s: {"acc": system.multiple(s, s.acc, base)}, acc=acc)


def add_odd_table(system: System, method: str) -> None:
    """Defines g_table_METHOD, for each count with which it is called."""
    plan = system.plan
    uses = (plan.naf,) if plan.window.is_ladder else (plan.window, plan.naf)
    counts = sorted({use.points for use in uses if use.precompute == method})
    _add_table(system, method, method.replace("-", "_"), {n: schedules.SCHEDULES[method](n) for n in counts})


def add_joint_table(system: System, joint: Joint) -> None:
    _add_table(system, joint.precompute, "joint", {joint.entries: schedules.joint(joint.points, joint.width > 1)})


def _add_table(system: System, method: str, name: str, plans: dict[int, Schedule]) -> None:
    kind = system.plan.costs.precomputations[method].entry.name
    moves = [move for schedule in plans.values() for moves in schedule for move in moves]
    triples = any(move.op == "triple" for move in moves)
    if kind == "affine" and method != "lg":
        _add_affine_kernels(system, triples)
        system.f.contents.define("precompute/affine", G=system, name=name, method=method, plans=plans)
        return
    _add_projective_kernels(system, normalises=kind == "affine", conjugates=method != "chain")
    if triples:
        add_multiple(system, 3)
    system.f.contents.define("precompute/projective", G=system, name=name, method=method, plans=plans, kind=kind)


def _add_projective_kernels(system: System, normalises: bool, conjugates: bool) -> None:
    if "cached" not in system.entries:
        system.add_entry("cached", variable=False)
    acc, cached, affine = reads(system.accumulator), system.entries["cached"], system.entries["affine"]
    given = {"acc": acc, "q": reads(cached)}

    def total(s: Scope, negate: str) -> Any:
        return system.cache_sum(system.add(s, s.acc, s.q, negate))

    _once(
        system,
        "store",
        "r = acc, as a table entry",
        lambda s: {"r": system.cache_sum(s.acc)},
        r=writes(cached),
        acc=acc,
    )
    doc = "r = acc + q, or acc - q if negate is 1"
    _once(system, "store_sum", doc, lambda s: {"r": total(s, s.negate)}, r=writes(cached), **given, negate=FLAG)
    if conjugates:
        # The tracer finds what the two additions share, which is all that a conjugate addition is.
        doc, both = "r = acc + q and t = acc - q", dict.fromkeys("rt", writes(cached))
        _once(system, "store_pair", doc, lambda s: {"r": total(s, NEVER), "t": total(s, ALWAYS)}, **both, **given)
    if normalises:
        one = {"r": writes(affine), "p": reads(cached), "inverse": reads(system.f.layout)}
        doc = "r = p, given the inverse of its denominator"
        _once(system, "to_entry", doc, lambda s: {"r": system.normalised(s.p, s.inverse)}, **one)
        if system.conjugates_share_z:
            _once(
                system,
                "to_entries",
                "r = p and t = q, given the inverse of the denominator that they share",
                lambda s: {"r": system.normalised(s.p, s.inverse), "t": system.normalised(s.q, s.inverse)},
                **one,
                t=writes(affine),
                q=reads(cached),
            )


def _add_affine_kernels(system: System, triples: bool) -> None:
    affine, a, inverse = system.entries["affine"], system.model.curve.a, reads(system.f.layout)
    r, p = writes(affine), reads(affine)

    def scale(s: Scope) -> dict[str, Affine]:
        return {"r": weierstrass.JacobianLaw(a).normalised(s.p, s.inverse)}

    def double(s: Scope) -> dict[str, Affine]:
        return {"r": weierstrass.double_affine(s.p, a, s.inverse)}

    def add(s: Scope) -> dict[str, Affine]:
        return {"r": jacobian.add_affine(s.p, s.q._replace(y=s.q.y.replaced_if(s.negate, -s.q.y)), s.inverse)}

    def triple(s: Scope) -> dict[str, Jacobian]:
        return {"r": multiples.triple(Jacobian(s.p.x, s.p.y, 1), 1, a, None, system.plan.squarings)}

    _once(system, "affine_from", "r = p, given 1/Z", scale, r=r, p=reads(system.point), inverse=inverse)
    _once(system, "affine_double", "r = 2p, given 1/(2y)", double, r=r, p=p, inverse=inverse)
    doc = "r = p + q, or p - q if negate is 1, given 1/(q.x - p.x)"
    _once(system, "affine_sum", doc, add, r=r, p=p, q=p, inverse=inverse, negate=FLAG)
    if triples:
        _once(system, "affine_triple", "r = 3p", triple, r=writes(system.point), p=p)
