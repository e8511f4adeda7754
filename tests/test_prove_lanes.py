"""The prover accepts the lane kernels of any prime, with each multiplier, and refuses what is planted in them."""

import copy
import re
from itertools import count
from math import gcd
from random import Random
from typing import NamedTuple

import mutants
import pytest
from awkward import SHAPES
from curves import prime_field_spec
from lane_kernels import assembled, check, interpreted
from lane_proofs import Samples, run_mutants
from sizes import ci, sized, sweep
from tools import need, run

from curvesmith.generator.algebra.primes import is_prime, primorial
from curvesmith.generator.errors import CurvesmithError
from curvesmith.generator.plan.plan import make_plan
from curvesmith.generator.profiles import load_profile
from curvesmith.generator.spec import loads
from curvesmith.harness.host import read_host
from curvesmith.harness.prove import prove, stored
from curvesmith.harness.prove.lanes import kernels
from curvesmith.harness.prove.lanes.narrowing import Narrowing
from curvesmith.harness.prove.lanes.numbers import Numbers
from curvesmith.harness.prove.layouts import check_layouts
from curvesmith.harness.prove.machine import Machine
from curvesmith.harness.prove.objects import ObjectFile
from curvesmith.harness.prove.refusal import Refusal
from curvesmith.harness.prove.terms import Terms
from curvesmith.harness.prove.x86_64.instructions import execute
from curvesmith.harness.verify import verify

MULTIPLIERS = ("integer", "ifma", "fma")
DENSE = "0xb7e151628aed2a6abf7b"  # 80 bits: three limbs, or two of IFMA's
P256 = "2^256 - 2^224 + 2^192 + 2^96 - 1"
SWEEP = 110


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    names = ("load", "store", "add", "mul", "sqr", "sqr_n", "double_called", "add_called", "products_called")
    names += ("odd_ones", "butterflies", "dot")
    return Samples(tmp_path_factory.mktemp("lanes"), DENSE, "lanes.reduction=montgomery", names=names)


def test_every_sample_is_proved_with_its_subroutines_summarised(small, monkeypatch):
    runs, original = [], kernels.Run
    monkeypatch.setattr(kernels, "Run", lambda *args: runs.append(original(*args)) or runs[-1])
    assert small.refusals() == {}
    assert len(runs) == len(small.kernels)
    assert all(it.machine.has_skipped for it in runs if it.kernel.name.endswith("_called"))


@pytest.mark.ci
def test_each_is_also_proved_with_every_call_followed(small):
    for name in ("double_called", "butterflies", "dot"):
        kernels.prove_lanes(small.code, small.kernels[name], None)


def _param(entry, name):
    return next(it for it in entry["params"] if it["name"] == name)


def _bound(name, limb, end, value):
    return lambda entry: _param(entry, name)["slots"][0]["bounds"][limb].__setitem__(end, hex(value))


def _step(section, op, change):
    return lambda entry: change(next(it for it in entry["sections"][section]["steps"] if it[0] == op))


def _swap(step):
    step[-2:] = step[:-3:-1]


CONTRACTS = {
    "an operand of 33 bits": ("fe_lanes_mul", _bound("a", 1, 1, 2**32), "no carry or high bit is lost"),
    "a column that overflows": ("fe_lanes_add", _bound("a", 0, 1, 2**64 - 1), "no carry or high bit is lost"),
    "a limb that is promised too short": ("fe_lanes_mul", _bound("r", 0, 1, 2**20), "limb 0 of r lies in"),
    "a top limb that is promised too short": ("fe_lanes_add", _bound("r", -1, 1, 1), "limb 2 of r lies in"),
    "a result that is promised to be below p - 1": (
        "odd_ones",
        lambda entry: _param(entry, "r")["slots"][0].update(max=hex(int(DENSE, 16) - 2)),
        "r lies in",
    ),
    "another scale": ("fe_lanes_load", lambda entry: entry["lanes"].update(scale="0x3"), "value of its formula"),
    "another radix": ("fe_lanes_sqr", lambda entry: entry["lanes"]["shifts"].__setitem__(1, 25), "no carry"),
    "a choice the other way": ("add_called", _step(0, "select", _swap), "value of its formula"),
    "a flag for all lanes": ("add_called", lambda it: _param(it, "negate").update(spread="same"), "formula|in lane"),
    "one object for each lane": ("butterflies", lambda it: _param(it, "w").update(spread="each"), "in lane 1"),
    "a loop that takes fewer": ("dot", lambda entry: entry["sections"].pop(1), "only arguments"),
    "a total that starts at 1": ("dot", _step(0, "const", lambda it: it.__setitem__(1, "0x1")), "total is the value"),
    "no loop": ("fe_lanes_sqr_n", lambda entry: entry["sections"][0].update(repeat=None), "no more loops"),
    "a result that is not stored": ("odd_ones", lambda entry: entry["sections"][0]["stores"].pop(0), "left alone"),
    "too little stack": ("double_called", lambda entry: entry.update(stack=entry["stack"] - 8), "bytes of stack"),
    "a smaller object": ("fe_lanes_store", lambda entry: _param(entry, "a").update(words=8), "fill it"),
}


@pytest.mark.parametrize("name", CONTRACTS)
def test_a_contract_that_promises_more_is_refused(small, name):
    kernel, change, claim = CONTRACTS[name]
    change(entry := copy.deepcopy(next(it for it in small.entries if it["name"] == kernel)))
    assert re.search(claim, small.refusal(*small.read([entry])) or "proved")


def test_kernels_must_agree_on_a_lane_type(small):
    def changed(change):
        entries = copy.deepcopy(small.entries)
        change(next(it for it in entries if it["name"] == "fe_lanes_mul"))
        return small.read(entries)

    assert check_layouts(small.read(small.entries)) and not list(stored.mismatches(small.read(small.entries)))
    assert any("fe_lanes_mul needs" in it for it in stored.mismatches(changed(_bound("a", 0, 1, 2**20))))
    with pytest.raises(Refusal, match="reads the limbs of a fe_lanes as other kernels do"):
        check_layouts(changed(lambda entry: entry["lanes"].update(scale="0x3")))


def edited(samples, kernel, change):
    """The object, with the first match of a pattern after the kernel's label replaced."""
    head, label, rest = samples.text.partition(f"\nt_{kernel}_asm:")
    new = re.sub(*change, rest, count=1)
    assert new != rest
    return samples.assemble(head + label + new)


CODE = {
    "a read after a write that may be to it": (
        "fe_lanes_add",
        (r"    vzeroupper", r"    vmovdqu ymm0, [rsi]\n\g<0>"),
        "is not read after a write to r",
    ),
    "a frame over the saved register": ("double_called", (r"lea     rax, \[rsp", r"\g<0>+128"), "frame|restored"),
    "a frame below the stack pointer": ("double_called", (r"lea     rax, \[rsp", r"\g<0>-64"), "frame"),
    "a step of three objects": ("products_called", (r"add     rsi, 64", "add rsi, 48"), "only arguments"),
    "floating point on secrets": (
        "fe_lanes_add",
        (r"    vzeroupper", r"    vaddpd ymm0, ymm0, ymm0\n\g<0>"),
        "only a kernel for public data",
    ),
    "a change of MXCSR": ("fe_lanes_add", (r"    vzeroupper", r"    ldmxcsr [rsi]\n\g<0>"), "ldmxcsr is on the list"),
}


@pytest.mark.parametrize("name", [*map(ci, CODE)])
def test_a_planted_fault_is_refused(small, name):
    kernel, change, claim = CODE[name]
    assert re.search(claim, small.refusal(small.kernels[kernel], edited(small, kernel, change)) or "proved")


def test_a_refusal_comes_with_an_input_that_goes_wrong(small):
    kernel = small.kernels["fe_lanes_add"]
    code = edited(small, kernel.name, (r"vpaddq  (ymm\d+),.*", r"\g<0>\nvpermq \1, \1, 0xb4"))
    assert small.prover.witness(small.code, kernel, effort=10_000) == ""
    assert re.search(r"in lane [23] gives r = .*, not congruent", small.prover.witness(code, kernel))


@pytest.mark.parametrize("early", [False, True])
@pytest.mark.parametrize("result", ["rdi", "rsp", "rsp+8"])
def test_a_subroutine_must_not_write_over_what_it_has_yet_to_read(small, result, early):
    """Alone, on separate objects, each of these subroutines adds rightly."""

    def copied(to, source):
        return [f"vmovdqu ymm{i}, [{source}+{32 * i}]\nvmovdqu [{to}+{32 * i}], ymm{i}" for i in range(3)]

    entry = copy.deepcopy(next(it for it in small.entries if it["name"] == "fe_lanes_add")) | {"stack": 200}
    _param(entry, "r")["slots"][0]["bounds"] = [["0x0", hex(2**40)]] * 3
    before, after = (copied("rsp", "rsi"), copied("rdi", result)) if result != "rdi" else ([], [])
    after = [it.split("\n")[half] for half in (0, 1) for it in after]
    kernel = ["sub rsp, 136", *before, f"lea r10, [{result}]", f"mov r11, {'rsi' if result == 'rdi' else 'rsp'}"]
    sums = [f"vmovdqu ymm{i}, [r11+{32 * i}]\nvpaddq ymm{i}, ymm{i}, [rdx+{32 * i}]" for i in range(3)]
    stores = [f"vmovdqu [r10+{32 * i}], ymm{i}" for i in range(3)]
    callee = [sums[0], "vmovdqu [r10+32], ymm0" * early, *sums[1:], *stores]
    lines = ["global t_fe_lanes_add_asm", "t_fe_lanes_add_asm:", *kernel, "call sum", *after, "add rsp, 136", "ret"]
    code = small.assemble("\n".join([*lines, "sum:", *callee, "ret\n"]))
    assert bool(small.refusal(*small.read([entry]), code)) == early


@pytest.mark.parametrize(
    ("code", "claim"),
    [
        ("mov [rsp+8], rcx; mov [rax], rcx; mov rdx, [rsp+8]", "frame"),
        ("mov [rax], rcx; mov [rsp+16], rcx", "frame"),
        ("mov [rax], rcx; add rsp, 64; sub rsp, 64; mov rdx, [rax]", "is defined"),
        ("mov [rax], rcx; lea rdx, [rsp+79]; and rdx, -32; mov [rdx], rcx", "frame"),
        ("mov [rax-8], rcx", "frame"),
        ("mov [rax+152], rcx", "frame"),
        ("vmovdqa [rax+16], ymm0", "aligned to 32"),
        ("mov [rax], rcx; mov [rax+128], rcx; mov [rsp+192], rcx; mov rdx, [rax]; vmovdqa [rax+32], ymm0", None),
    ],
)
def test_an_aligned_frame_overlaps_nothing(code, claim, tmp_path):
    lines = ["global f", "f:", "sub rsp, 200", "lea rax, [rsp+63]", "and rax, -64", "vzeroall", *code.split(";"), "ret"]
    (tmp_path / "f.asm").write_text("\n".join(lines) + "\n")
    run("nasm", "-f", "elf64", tmp_path / "f.asm")
    machine = Machine(ObjectFile((tmp_path / "f.o").read_bytes()), Terms(), {})
    machine.state["rcx"], at, found = 0, machine.code.symbols["f"], None
    try:
        while (instruction := machine.code.instruction(at)).mnemonic != "ret":
            execute(machine, instruction)
            at = instruction.next
    except Refusal as refusal:
        found = refusal.claim
    assert claim in (found or "") if claim else found is None


def check_mutants(outcomes):
    print(mutants.tally(outcomes))
    print(*(outcome for outcome in outcomes if not outcome.refused), sep="\n")
    assert sum(outcome.refused for outcome in outcomes) > 0.6 * len(outcomes)


@pytest.mark.parametrize("multiplier", [ci(it) for it in MULTIPLIERS])
def test_a_seeded_sample_of_mutants(multiplier, tmp_path):
    names = ("store", "sqr_n", "add_called", "butterflies")
    check_mutants(run_mutants(Samples(tmp_path, DENSE, multiplier=multiplier, names=names), rounds=1, seed=0))


@pytest.mark.sweep
@pytest.mark.parametrize("multiplier", MULTIPLIERS)
@pytest.mark.parametrize(("prime", "rounds"), [(DENSE, 12), ("2^127 - 1", 6), (P256, 3)])
def test_many_mutants(prime, rounds, multiplier, tmp_path):
    check_mutants(run_mutants(Samples(tmp_path, prime, multiplier=multiplier), rounds, seed=1))


HARD = {
    "a top limb that is always 0": ("2^63 + 54575", "fma", "sub", "lanes.reduction=folded-montgomery"),
    "a quotient that is a limb of its dividend": (
        "2^156 - 2^96 + 1",
        "ifma",
        "load",
        "lanes.reduction=folded-montgomery",
    ),
    "a quotient whose products are cut in two": (P256, "ifma", "lanes_add"),
    "Karatsuba's columns under a quotient": (
        "2447663259*2^79 - 1",
        "integer",
        "double_inline",
        "lanes.multiplication=karatsuba",
    ),
    "a borrow on one limb": ("0xffa1*2^15 + 1", "ifma", "odd_ones", "lanes.reduction=montgomery"),
    "a top limb of 0 that holds half a product": ("151*2^96 + 1", "ifma", "sub"),
    "a top limb that is 0 whichever way a borrow goes": ("0xffd9*2^192 + 1", "ifma", "odd_ones"),
    "a sum that joins a dividend": ("127", "integer", "dot"),
    "a bound that needs the top limb to cancel": ("2023*2^248 + 1", "ifma", "store", "lanes.radix=52"),
    "a limb that is far from 0 by a multiple of 2^64": ("2^128 + 2^64 + 2^32 + 1", "fma", "odd_ones"),
    "a top word whose interval is too long": ("2^256 - 2^168 + 1", "integer", "store", "field.reduction=barrett"),
    "a quotient from both halves of a product": ("0xc*2^64 + 1", "fma", "step_inline", "lanes.radix=36"),
    "a difference of limbs that looks like a remainder": (
        "2^64 + 37",
        "integer",
        "add_inline",
        "lanes.reduction=montgomery",
        "lanes.multiplication=karatsuba",
    ),
    "a top limb that is its own quotient": (
        "2^156 - 2^96 + 1",
        "ifma",
        "butterflies",
        "lanes.reduction=folded-montgomery",
        "lanes.radix=52",
    ),
}


@pytest.mark.parametrize("name", [*map(ci, HARD)])
def test_a_hard_case_is_proved(name, tmp_path):
    prime, multiplier, kernel, *settings = HARD[name]
    samples = Samples(tmp_path, prime, *settings, multiplier=multiplier, names=[kernel])
    assert samples.kernels and samples.refusals() == {}


def _dense(random, bits):
    return hex(random.getrandbits(bits) | 1 << bits - 1 | 1)


class Case(NamedTuple):
    prime: str
    settings: tuple[str, ...]


def case(index, multiplier):
    """The shapes take turns, and each doubling of the size is as likely. Half of the keys are not left to the plan."""
    random, shapes = Random(index), (*SHAPES[:-1], _dense)
    bits = round(31 * (768 / 31) ** random.choice((0, 1, *(random.random() for _ in range(12)))))
    for attempt in count():
        text = shapes[index % len(shapes)](random, bits - attempt // 2000 if bits > 700 else bits + attempt // 2000)
        p = eval(text.replace("^", "**"))
        if 31 <= p.bit_length() <= 768 and gcd(p, primorial(200)) == 1 and is_prime(p):
            break
    settings = []
    for key in ("lanes.reduction", "lanes.radix", "lanes.multiplication"):
        spec = loads(prime_field_spec("t", text), [f"lanes.multiplier={multiplier}", *settings])
        if random.random() < 0.5 and (decision := make_plan(spec, load_profile()).decisions.get(key)):
            settings.append(f"{key}={random.choice(list(decision.costs))}")
    return Case(text, tuple(settings))


def test_a_radix_that_needs_a_spare_limb_can_be_asked_for():
    prime, settings = case(220, "ifma")
    plan = make_plan(loads(prime_field_spec("t", prime), ["lanes.multiplier=ifma", *settings]), load_profile())
    assert any(it.startswith("lanes.radix=") for it in settings)
    assert {f"{key}={it.value}" for key, it in plan.decisions.items()} >= set(settings)


def test_a_spare_limb_that_leaves_elements_too_large_is_refused():
    settings = ["lanes.multiplier=ifma", "lanes.reduction=folded-montgomery", "lanes.radix=52"]
    with pytest.raises(CurvesmithError, match="the limbs would overflow"):
        make_plan(loads(prime_field_spec("t", "31737459*2^55 + 1"), settings), load_profile())


CASES = [(multiplier, index) for index in range(SWEEP) for multiplier in MULTIPLIERS]


@pytest.mark.parametrize(("multiplier", "index"), sized(CASES, ci=[("integer", 18), ("ifma", 4), ("fma", 23)]))
def test_the_samples_of_a_seeded_prime_are_right_and_proved(multiplier, index, tmp_path):
    prime, settings = case(index, multiplier)
    samples = Samples(tmp_path, prime, *settings, multiplier=multiplier)
    runs = multiplier == "integer" and "avx2" in read_host().features
    compiled = assembled(samples.plan, samples.contents, tmp_path) if runs else interpreted(samples.plan)
    for kernel in samples.contents.lane_kernels:
        check(kernel, compiled(kernel), Random(index))
    assert samples.refusals() == {}, (prime, settings)


@pytest.mark.parametrize(("multiplier", "index"), [sweep(*it) for it in CASES[::5]])
def test_the_library_of_a_seeded_prime_verifies_and_is_proved(multiplier, index, generated):
    prime, settings = case(index, multiplier)
    if multiplier == "ifma":
        need("bochs")
    folder = generated(prime_field_spec("t", prime), f"lanes.multiplier={multiplier}", *settings)
    assert any(kernel["kind"] == "lanes" for kernel in folder.manifest["kernels"])
    assert verify(folder, effort=0.1).failures == []
    assert prove(folder, glue="none").failures == []


@pytest.mark.parametrize("wrapped", [0, 2**64])
def test_a_small_multiple_made_as_a_difference_is_not_negative(wrapped):
    """15x + y is not, and 15x - y is."""
    numbers = Numbers()
    narrowing, x, y = Narrowing(numbers, 83), numbers.free("input", 0, 142), numbers.free("input", 0, 9)
    for sign, least in ((1, 0), (-1, -9)):
        total = numbers.total([x.times(16), y.times(sign), x.times(-1)]).plus(wrapped)
        assert numbers.range(total)[0] < wrapped
        narrowing.used(total)
        assert numbers.range(total)[0] == wrapped + least
