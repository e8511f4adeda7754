"""The proof of a pairing: its kernels' formulas against the spec's tower, and the routines that call them."""

import re
import shutil
from dataclasses import replace
from itertools import product
from random import Random

import pytest
from curves import PAIRINGS, TINY_BLS24, TINY_BW6, pairing_spec
from sizes import ci, sized, sweep

from curvesmith.generator.formulas import extension
from curvesmith.generator.library.assemble import gather
from curvesmith.generator.options import Options
from curvesmith.generator.pipeline import emit
from curvesmith.generator.plan.families import loop_for
from curvesmith.generator.plan.plan import make_plan
from curvesmith.generator.profiles import load_profile
from curvesmith.generator.spec import loads
from curvesmith.harness.build import build_object
from curvesmith.harness.folder import open_folder, write_library
from curvesmith.harness.prove import prove
from curvesmith.harness.prove.claims import Assembly
from curvesmith.harness.prove.contracts import read_kernels
from curvesmith.harness.prove.functions import add_claims
from curvesmith.harness.prove.objects import ObjectFile
from curvesmith.harness.prove.pairing.kernels import PairingKernels
from curvesmith.harness.prove.pairing.powers import Base, Power
from curvesmith.harness.prove.refusal import Refusal

FUNCTIONS = ("pairing", "gt_one", "gt_mul", "gt_inv", "gt_equal", "gt_pow")
FUNCTIONS += ("miller_one", "miller_mul", "miller_loop", "final_exponentiation")
ONLY = f"exports: [{', '.join(FUNCTIONS)}]\n"
BN = pairing_spec("bn", "bn", 26642) + "  squaring: karabina\n" + ONLY  # it has every kind of kernel
BLS12 = pairing_spec("bls", "bls12", -638) + "  coordinates: jacobian\n" + ONLY


def assembly_of(folder, scratch, kernels=None):
    """The kernels' machine code is taken to follow their formulas, which other tests are about."""
    data = ObjectFile(build_object(folder, scratch / "objects", "tables").read_bytes())
    code = ObjectFile(build_object(folder, scratch / "objects", "x86_64").read_bytes(), data)
    return add_claims(Assembly(folder.spec, folder.manifest, code, kernels or read_kernels(folder.manifest), ()))


def written(plan, scratch):
    return write_library(emit(plan, gather(plan), Options()), scratch)


@pytest.mark.parametrize(
    ("text", "overrides"),
    [
        (BN, ()),
        (TINY_BW6, ()),
        *(sweep(pairing_spec("bw6", "bw6", u) + ONLY, ("pairing.coordinates=jacobian",)) for u in (-2, 4, -5, -8)),
        *(sweep(pairing_spec("bls24", "bls24", u) + ONLY, ("pairing.coordinates=jacobian",)) for u in (-5, 10, 49)),
        sweep(TINY_BLS24 + ONLY, ("optimize.endomorphism=false", "pairing.calls=fp")),
        ci(BLS12, ("pairing.squaring=karabina", "optimize.endomorphism=false", "pairing.gt_window=3")),
        *(sweep(text + ONLY, ()) for text in PAIRINGS.values()),
        *(sweep(text + ONLY, ("pairing.squaring=karabina",)) for name, text in PAIRINGS.items() if name != "tiny_bn"),
        sweep(PAIRINGS["bn126"] + ONLY, ("pairing.coordinates=jacobian", "pairing.xi=3^50 + 5^40*i")),
        sweep(BLS12, ("pairing.bound=p", "curve.coordinates=projective", "field.inversion=fermat")),
    ],
    ids=lambda value: value.split()[1] if isinstance(value, str) else "-".join(value)[:40],
)
def test_the_functions_are_proved(generated, tmp_path, text, overrides):
    assembly = assembly_of(generated(text, *overrides), tmp_path)
    for name in FUNCTIONS:
        assert assembly.require(name) is None


ALONE_IN_CI = [("bn", "gt_one"), ("bn", "miller_one"), ("bw6", "gt_equal")]


@pytest.mark.parametrize(("family", "name"), sized(product(("bn", "bw6", "bls24"), FUNCTIONS), ci=ALONE_IN_CI))
def test_each_function_is_proved_alone(generated, tmp_path, family, name):
    text = pairing_spec("alone", family, {"bn": 1, "bw6": -2, "bls24": -5}[family])
    assert assembly_of(generated(text, f"exports={name}"), tmp_path).require(name) is None


def changed(kernel, chance):
    """The kernel with one stored value doubled, or with one term of a sum negated."""
    [section] = kernel.sections
    steps, stores = list(section.steps), dict(section.stores)
    sums = [i for i, step in enumerate(steps) if step[0] == "lin"]
    sums = [i for i in sums if len(steps[i][1]) > 1 or ["mul", i, i] not in steps]  # a square hides the sign
    if sums and chance.random() < 0.7:
        (factor, term), *others = steps[i := chance.choice(sums)][1]
        steps[i] = ["lin", [[-factor, term], *others]]
    else:
        slot = chance.choice([slot for slot, step in stores.items() if steps[step] != ["const", "0x0"]])
        steps.append(["lin", [[2, stores[slot]]]])
        stores[slot] = len(steps) - 1
    return kernel._replace(sections=(section._replace(steps=steps, stores=stores),))


@pytest.mark.parametrize(
    ("text", "count"), [pytest.param(BN, 27, id="bn"), ci(TINY_BW6, 21, id="bw6"), ci(TINY_BLS24, 27, id="bls24")]
)
def test_a_wrong_formula_is_refused(generated, text, count):
    folder = generated(text)
    checked = PairingKernels(folder.spec, read_kernels(folder.manifest)).kernels
    assert len(checked) >= count
    for name, kernel in checked.items():
        chance = Random(name)
        for _ in range(2):
            with pytest.raises(Refusal, match=f"{name} is right"):
                PairingKernels(folder.spec, [changed(kernel, chance)]).check(name)


@pytest.mark.parametrize(
    ("text", "name", "function"),
    [
        ci(TINY_BLS24, "g2_endomorphism_affine", "g2_mul"),
        sweep(TINY_BLS24, "g2_double", "g2_double"),
        sweep(TINY_BLS24, "fe4_scale_conjugate", "fe4_inv"),
        sweep(TINY_BW6, "g2_endomorphism_affine", "g2_mul"),
        sweep(TINY_BW6, "g2_double", "g2_double"),
    ],
    ids=lambda value: value.split()[:2][-1],
)
def test_a_wrong_formula_under_g2_is_refused(generated, tmp_path, text, name, function):
    folder = generated(text)
    kernels = [changed(it, Random(name)) if it.name == name else it for it in read_kernels(folder.manifest)]
    with pytest.raises(Refusal):
        assembly_of(folder, tmp_path, kernels).require(function)


def test_the_formulas_of_another_tower_are_refused(generated):
    folder = generated(BN)
    pairing = folder.spec.pairing
    kernels = PairingKernels(
        replace(folder.spec, pairing=replace(pairing, xi=pairing.xi * 64)), read_kernels(folder.manifest)
    )
    for name in ("fp12_mul", "cyclotomic_sqr_n", "miller_multiply"):
        with pytest.raises(Refusal, match=name):
            kernels.check(name)


def test_elements_share_an_inversion_only_if_they_are_1_together():
    a = Power({Base(3 * 5 * 7): 1})
    assert (a**2).is_one_with(a**8) and (a**3).is_one_with(a)
    assert not a.is_one_with(a**3)
    assert not a.is_one_with(Power({Base(3 * 5 * 7): 1}))


def call(name):
    return rf"call +\w+?_{name}_asm"


# The function to prove, the routine to edit, its first match of a pattern, what that becomes, and the refusal.
PLANTED = {
    "a dropped line": ("pairing", "miller_single", call("miller_multiply"), "", "Miller function"),
    "a dropped squaring": ("pairing", "miller_single", call("fp12_sqr"), "", "Miller function"),
    "a cyclotomic squaring too early": (
        "pairing",
        "miller_single",
        call("fp12_sqr"),
        "mov esi, 1\ncall bn_cyclotomic_sqr_n_asm",
        "cyclotomic subgroup",
    ),
    "psi for its square": ("pairing", "miller_single", call("miller_psi_2"), "call bn_miller_psi_asm", "Miller func"),
    "the identity not skipped": ("pairing", "miller_single", r"sbb +(\w+), \1", r"xor \1, \1", "skip of"),
    "half of the easy part": (
        "pairing",
        "fp12_easy_part",
        call("fp12_frobenius_2"),
        "call bn_fp12_frobenius_asm",
        "cyclotomic subgroup",
    ),
    "g2 = 0 missed": ("pairing", "cyclotomic_pow_u", r"sbb +(\w+), \1", r"xor \1, \1", "whether g2 is 0"),
    "a wrong shared inverse": ("pairing", "cyclotomic_pow_u", call("fe2_inv_public"), "", "its own element"),
    "a dropped product": ("pairing", "cyclotomic_hard_part", call("fp12_mul"), "", "final exponent"),
    "a dropped line, apart": ("miller_loop", "miller_single", call("miller_multiply"), "", "Miller function"),
    "no hard part": (
        "final_exponentiation",
        "final_exponentiation_public",
        r"(call|jmp) +bn_cyclotomic_hard_part_asm",
        r"\1 bn_fp12_sqr_asm",
        "final exponent",
    ),
    "a factor left out": (
        "miller_mul",
        "miller_mul_public",
        r"(call|jmp) +bn_fp12_mul_asm",
        r"\1 bn_fp12_frobenius_asm",
        "product of the arguments",
    ),
    "a wrong tooth": ("gt_pow", "gt_pow_public", call("fp12_frobenius"), "call bn_fp12_conjugate_asm", r"a\^k"),
    "a coefficient not compared": ("gt_equal", "fp12_equal", r"(cmp +\w+), 6", r"\1, 5", "each coefficient"),
}


def other(kernel, replacement):
    return rf"(call +\w+?_){kernel}_asm", rf"\1{replacement}_asm"


IN_BW6 = {
    "bw6: a dropped line": PLANTED["a dropped line"],
    "bw6: the identity not skipped": PLANTED["the identity not skipped"],
    "bw6: half of the easy part": ("pairing", "fp6_easy_part", *other("fp6_frobenius", "fp6_conjugate"), "exponent"),
    "bw6: a dropped product": ("pairing", "cyclotomic_hard_part", call("fp6_mul"), "", "final exponent"),
    "bw6: a wrong tooth": ("gt_pow", "gt_pow_public", *other("fp6_frobenius", "fp6_conjugate"), r"a\^k"),
    "bw6: a coefficient not compared": ("gt_equal", "fp6_equal", r"(cmp +\w+), 6", r"\1, 5", "each coefficient"),
}
IN_BLS24 = {
    "bls24: a dropped squaring": ("miller_loop", "miller_single", call("fp24_sqr"), "", "Miller function"),
    "bls24: p^2 for p^4": ("pairing", "fp24_easy_part", *other("fp24_frobenius_4", "fp24_frobenius_2"), "cyclotomic"),
    "bls24: p for p^2": ("pairing", "cyclotomic_hard_part", *other("fp24_frobenius_2", "fp24_frobenius"), "exponent"),
    # With u = 10, it is the power by u - 1 that takes compressed squarings.
    "bls24: g2 = 0 missed": ("pairing", "cyclotomic_pow_0x9", *PLANTED["g2 = 0 missed"][2:]),
    "bls24: a wrong tooth": ("gt_pow", "gt_pow_public", *other("fp24_frobenius_2", "fp24_frobenius"), r"a\^k"),
}
TABLES = ((BN, PLANTED), (TINY_BW6, IN_BW6), (TINY_BLS24, IN_BLS24))
MISTAKES = {name: (text, *mistake) for text, table in TABLES for name, mistake in table.items()}


@pytest.mark.parametrize("mistake", sized(MISTAKES, ci=[*PLANTED, "bw6: a dropped line", "bls24: p^2 for p^4"]))
def test_a_mistake_in_a_routine_is_refused(generated, tmp_path, mistake):
    text, function, routine, pattern, replacement, claim = MISTAKES[mistake]
    name = generated(text).name
    path = shutil.copytree(generated(text).path, tmp_path / name) / f"{name}_x86_64.asm"
    before, label, after = path.read_text().partition(f"\n{name}_{routine}_asm:")
    body, end, rest = after.partition("\nkernel ")
    body, count = re.subn(pattern, replacement, body, count=1)
    assert count == 1
    path.write_text(before + label + body + end + rest)
    with pytest.raises(Refusal, match=claim):
        assembly_of(open_folder(path.parent), tmp_path).require(function)


def wrong_digit(pairing):
    return replace(pairing, loop=loop_for((pairing.curve.u - 1, -1)))


def wrong_link(pairing):
    power = pairing.powers[pairing.curve.u]
    *links, last = power.links
    wrong = replace(power, links=(*links, last._replace(doublings=last.doublings + 1)))
    return replace(pairing, powers={pairing.curve.u: wrong})


def exceptional_step(pairing):
    """The loop adds Q to (r - 1) Q."""
    return replace(pairing, loop=loop_for((pairing.g2.group.order, 1)))


@pytest.mark.parametrize(
    ("change", "claim"),
    [ci(wrong_digit, "Miller function"), ci(wrong_link, "final exponent"), ci(exceptional_step, "equal or opposite")],
)
def test_a_wrong_plan_is_refused(tmp_path, change, claim):
    plan = make_plan(loads(PAIRINGS["tiny_bls12_odd"] + "exports: [pairing]\n"), load_profile())
    with pytest.raises(Refusal, match=claim):
        assembly_of(written(replace(plan, pairing=change(plan.pairing)), tmp_path), tmp_path).require("pairing")


@pytest.mark.parametrize(
    "change", [ci(lambda a, b: (3 * a, 3 * b)), sweep(lambda a, b: (b, a)), sweep(lambda a, b: (a, 0, b))]
)
def test_another_loop_of_bw6_is_refused(tmp_path, change):
    """The first gives the pairing's cube, which no check of bilinearity could see. The others misplace psi."""
    plan = make_plan(loads(TINY_BW6, ["exports=miller_loop"]), load_profile())
    pairing = replace(plan.pairing, loop=loop_for(change(*plan.pairing.curve.recipe.loop)))
    with pytest.raises(Refusal, match="Miller function"):
        assembly_of(written(replace(plan, pairing=pairing), tmp_path), tmp_path).require("miller_loop")


@pytest.mark.parametrize(
    ("source", "overrides"),
    [
        ci(TINY_BW6, (), id="bw6"),
        ci(TINY_BLS24, (), id="bls24"),
        *(sweep(pairing_spec("other", it, -5), ("protocols=bls",), id=f"other {it}") for it in ("bw6", "bls24")),
        *(sweep(name, (), id=name) for name in ("bw6_761", "bls24_315")),
    ],
)
def test_a_whole_library_is_proved(generated, source, overrides):
    """Down to its kernels' machine code."""
    folder = generated(source, *overrides)
    proof = prove(folder, glue="none")
    assert not proof.report.failures
    assert {verdict.status for verdict in proof.verdicts} == {"proved"}
    proved = {verdict.function for verdict in proof.functions if verdict.status == "proved"}
    assert {*FUNCTIONS, "g2_add", "g2_mul", "g2_mul_base", "g2_mul_table", "g2_mul_batch"} <= proved
    assert ("g2_map" in proved) == bool(folder.spec.hash_to_curve)


@pytest.mark.ci
def test_prove_refuses_a_wrong_frobenius_constant(tmp_path, monkeypatch):
    """The code and the manifest agree, so every kernel follows its formula."""
    right = extension.frobenius_constant
    monkeypatch.setattr(extension, "frobenius_constant", lambda beta, *rest: -right(beta, *rest))
    plan = make_plan(loads(PAIRINGS["tiny_bls12"] + "exports: [pairing, gt_mul]\n"), load_profile())
    proof = prove(written(plan, tmp_path), glue="none")
    assert {verdict.status for verdict in proof.verdicts} == {"proved"}
    statuses = {verdict.function: verdict.status for verdict in proof.functions}
    assert (statuses["pairing"], statuses["gt_mul"]) == ("refused", "proved")
    assert any("fp12_frobenius is right" in failure for failure in proof.report.failures)
