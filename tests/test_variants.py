"""Several CPU profiles in one folder: the list, what its variants share, which one a CPU gets, and the checkers."""

import json
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from curves import PAIRINGS, TINY, prime, prime_field_spec
from reports import assert_passed
from test_cli import curvesmith  # noqa: F401
from tools import make, need, run

from curvesmith.generator.errors import CurvesmithError
from curvesmith.generator.library.assemble import gather
from curvesmith.generator.options import LANGUAGES, Options
from curvesmith.generator.pipeline import generate
from curvesmith.generator.plan.plan import make_plan
from curvesmith.generator.profiles import load_profile
from curvesmith.generator.profiles.lists import needless, read_list
from curvesmith.generator.spec import load, loads
from curvesmith.generator.tuning import Tuning
from curvesmith.generator.variants import plan_variants
from curvesmith.harness.bench.session import bench
from curvesmith.harness.build import build, link
from curvesmith.harness.folder import open_folder, write_library
from curvesmith.harness.host import read_host
from curvesmith.harness.operations import Selection
from curvesmith.harness.prove import prove
from curvesmith.harness.verify import verify

FIELD = prime_field_spec("f", "2^130 - 5")
FEW = ("exports=fe_mul,fe_add,fe_is_zero,fe_from_bytes,fe_to_bytes,fe_from_u64,fe_equal", "lanes.multiplier=none")
WARNINGS = "-Wall -Wextra -pedantic -Werror"
needs_adx = pytest.mark.skipif(not {"adx", "bmi2"} <= read_host().features, reason="this CPU lacks ADX")


def listed(text):
    return read_list(text, lambda: load_profile("zen3"))


def library(source, cpus, *overrides, options=Options()):  # noqa: B008
    spec, cpus = (loads if "\n" in source else load)(source, overrides), listed(cpus)
    return generate(spec, cpus[0].profile, replace(options, cpus=cpus * (len(cpus) > 1)))


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    return write_library(library(FIELD, "adx,x86-64", *FEW), tmp_path_factory.mktemp("pair"))


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    made = library(
        FIELD, "intel:icelake,zen3,skylake,haswell,x86-64", *FEW, options=Options("gas", frozenset(LANGUAGES))
    )
    return write_library(made, tmp_path_factory.mktemp("many"))


def backend_here(folder):
    return folder.variant_for(read_host().vendor, read_host().features).manifest["cpu"]["name"]


def test_a_list_as_people_type_it(tmp_path):
    assert [str(it) for it in listed(" Intel : Icelake, native ,x86-64")] == ["intel:icelake", "zen3", "x86-64"]
    (odd := tmp_path / "a, b.yaml").write_text(load_profile("adx").text)
    assert [it.profile for it in listed(str(odd))] == [load_profile("adx")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "item 1 of '' is empty"),
        ("zen3,", "item 2 of 'zen3,' is empty. Write the list as one word"),
        ("zen3,,adx", "item 2"),
        ("amd:,adx", "item 1"),
        ("zen3,adx,ZEN3", "has the profile zen3 twice"),
        ("zen3,native", "has the profile zen3 twice"),
        ("zen3,skylak", "there is no profile 'skylak'"),
        ("arm:zen3,adx", "there is no profile 'arm:zen3'"),
        ("adx,arm64", "For AArch64, take armv8 if in doubt. Its profiles are: apple-m1, armv8, neoverse-v2."),
        ("zen3 skylake", "Separate them with commas: zen3,skylake"),
        ("zen3,intel:skylake", "the last profile serves every other CPU"),
        ("intel:skylake,armv8", "the last x86-64 profile serves every other CPU"),
        ("apple:adx,x86-64", "adx is for x86-64, but `apple:` is for AArch64"),
    ],
)
def test_a_faulty_list_gets_a_message(text, message):
    with pytest.raises(CurvesmithError, match=re.escape(message)):
        listed(text)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("zen3,skylake,adx,x86-64", None),
        ("intel:icelake,zen3", None),
        ("icelake,zen3", "Write intel:icelake"),
        ("adx,zen3", "Put zen3 first"),
        ("zen4,zen3", "Leave one out"),
        ("adx,armv8,x86-64", None),
        ("x86-64,armv8", None),
        ("apple:apple-m1,neoverse-v2", None),
        ("apple-m1,neoverse-v2", "Write apple:apple-m1 to keep"),
        ("neoverse-v2,apple-m1", "Write apple:apple-m1 first"),
    ],
)
def test_a_profile_that_no_cpu_gets_is_pointed_out(text, remedy):
    assert [remedy in warning for warning in needless(listed(text))] == [True] * bool(remedy)


def test_a_list_adds_only_hints_to_the_files(pair):
    alone = library(FIELD, "adx", *FEW)
    assert set(pair.manifest["files"]) - set(alone.files) == {"hints_v2.json"}
    assert "variant" not in alone.files["f.c"] + alone.files["manifest.json"]


def test_variants_share_what_is_the_same(pair):
    first, second = ({it["name"]: it["symbols"]["asm"] for it in each.manifest["kernels"]} for each in pair.variants)
    assert second["fe_add"] == first["fe_add"] and second["fe_mul"] == "f_fe_mul_v2_asm"
    assert "f_fe_add_v1" not in (text := (pair.path / "f.c").read_text()) and "f_fe_mul_v1" in text


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(TINY["tiny_glv"], id="tiny", marks=pytest.mark.ci),
        *(pytest.param(it, marks=pytest.mark.sweep) for it in ("p256", "k283")),
        *(
            pytest.param(it, marks=pytest.mark.sweep)
            for it in ("ed25519", "p521", "p384", "bls12_381", "b571", "stark")
        ),
    ],
)
def test_profiles_of_unlike_costs_agree_on_types_and_tables(source):
    cpus = listed("zen5,skylake,x86-64")
    plan = make_plan((loads if "\n" in source else load)(source, ["lanes.multiplier=none"]), cpus[0].profile)
    first, *later = plan_variants(plan, gather(plan), cpus)
    assert [it.plan.profile.name for it in later] == ["skylake", "x86-64"]
    for it in later:
        assert it.plan.field.base.stored == plan.field.base.stored
        # A profile may do without a table that does not pay for it, as x86-64 does on b571. It adds none.
        tables = it.selection.contents.tables
        assert tables and all(table in first.selection.contents.tables for table in tables)


def test_a_choice_that_suits_only_the_first_profile():
    manifest = json.loads(library(FIELD, "adx,x86-64", *FEW, "field.rows=adc").files["manifest.json"])
    assert [it["plan"]["field.rows"] for it in (manifest, *manifest["variants"])] == ["adc", "mac"]


@pytest.mark.ci
@pytest.mark.parametrize(
    ("cpu", "expected"),
    [
        ("max,vendor=GenuineIntel", "icelake"),
        ("max,vendor=AuthenticAMD,-vpclmulqdq", "skylake"),
        ("Haswell", "haswell"),
        ("Haswell,-xsave", "x86-64"),
        ("core2duo", "x86-64"),
    ],
)
@pytest.mark.parametrize("backend", ["both", "asm"])
def test_each_cpu_gets_the_first_that_it_can_run(many, workspace, cpu, expected, backend):
    need("qemu-x86_64")
    with workspace("variants", str(many.path), backend) as out:
        output = make(many, out, "check", RUN=f"qemu-x86_64 -cpu {cpu}", BACKEND=backend, CFLAGS=f"-O1 {WARNINGS}")
    assert re.findall(r"\((.*)\): ok", output)[0] == expected


@pytest.mark.ci
def test_a_cpu_that_can_run_none_gets_the_portable_code(tmp_path):
    need("qemu-x86_64")
    folder = write_library(library(FIELD, "zen3,haswell", *FEW), tmp_path)
    assert re.findall(r"\((.*)\): ok", make(folder, tmp_path, "check", RUN="qemu-x86_64 -cpu IvyBridge")) == [
        "portable"
    ]


@pytest.mark.sweep
def test_cmake_and_the_bindings(many, tmp_path):
    need("cmake", "go", "rustc")
    expected, folder = backend_here(many), shutil.copytree(many.path, tmp_path / "f")
    run("cmake", "-S", folder, "-B", "build", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert f"({expected}): ok" in run("ctest", "--verbose", cwd=tmp_path / "build")
    (tmp_path / "go.mod").write_text("module example\n\ngo 1.18\n")
    (tmp_path / "main.go").write_text('package main\nimport "example/f"\nfunc main() { print(f.Backend()) }\n')
    assert run("go", "run", ".", cwd=tmp_path) == expected
    run("make", "--silent", cwd=folder)
    assert run(sys.executable, "-c", "import f; print(f.backend())", cwd=folder).strip() == expected
    (tmp_path / "main.rs").write_text('fn main() { print!("{}", f::backend()) }\n')
    rustc = ["rustc", "--edition=2021", "-L", folder]
    run(*rustc, "--crate-type=rlib", "--crate-name=f", "-lstatic=f", folder / "lib.rs", cwd=tmp_path)
    run(*rustc, "--extern", "f=libf.rlib", "main.rs", cwd=tmp_path)
    assert run(tmp_path / "main") == expected


def test_a_folder_is_made_again_from_its_own_record(curvesmith, monkeypatch):  # noqa: F811
    Path("mine.yaml").write_text(replace(load_profile("haswell"), name="mine").text)
    command = ["generate", "field.yaml", "--set", "exports=fe_mul", "--cpu"]
    assert "for the amd:zen3 and mine profiles" in curvesmith(*command, "amd:zen3, mine.yaml")[1]
    Path("mine.yaml").unlink()
    assert curvesmith("generate", "--check", "generated/small")[0] == 0
    assert curvesmith(*command, "zen3", "--check")[0] == 1
    monkeypatch.chdir("generated/small")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    again = re.search(r"again: curvesmith (.*)", Path("small.yaml").read_text())[1]
    assert "--cpu amd:zen3,small_cpu_2.yaml" in again and curvesmith(*again.split())[0] == 0
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    assert curvesmith("generate", "small.yaml")[0] == 0
    assert not {Path("hints_v2.json"), Path("small_cpu_2.yaml")} & set(Path().iterdir())


def test_explain_and_a_tuning_file_with_a_list(curvesmith):  # noqa: F811
    Path("t.tune").write_text(Tuning.of(load("field.yaml"), load_profile("haswell"), {"field.bound": "p"}, {}).text())
    command = ["explain", "field.yaml", "fe_mul", "--tuning", "t.tune", "--set", "exports=fe_mul", "--cpu"]
    status, output, _ = curvesmith(*command, "adx,haswell")
    assert status == 0 and re.findall(r"==== Variant (.*) ====", output) == ["1 of 2: adx", "2 of 2: haswell"]
    assert "tuned for the CPU profile haswell, not adx" in curvesmith(*command, "adx,x86-64")[2]


@pytest.mark.sweep
def test_bench_times_the_variant_that_this_cpu_gets(many):
    [subject] = bench({"f": many}, Selection.of(["fe_mul", "kernel_fe_mul"]), seconds=0.05).subjects
    assert subject.backend == backend_here(many) and set(subject.figures) == {"fe_mul", "kernel_fe_mul"}


def edited(folder, into, file, pattern, replacement):
    path = shutil.copytree(folder.path, into / folder.name)
    text, count = re.subn(pattern, replacement, (path / file).read_text(), count=1)
    assert count
    (path / file).write_text(text)
    return open_folder(path)


WRONG_CARRY = "f_x86_64.asm", r"(?s)(\nf_fe_mul_v2_asm:.*?)adc ", r"\1add "


@pytest.mark.ci
def test_every_variant_is_proved(pair):
    proof = prove(pair, glue="none")
    assert proof.ok and {name for name, status, _ in proof.functions if status == "proved"} >= {"fe_mul", "fe_add"}
    assert {"fe_mul", "fe_add", "fe_mul_v2"} <= (kernels := {it.kernel for it in proof.verdicts})
    assert "fe_add_v2" not in kernels


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("edit", "message", "is_refused"),
    [
        pytest.param(WRONG_CARRY, "fe_mul_v2: cannot prove", True, marks=pytest.mark.ci),
        (("f.c", r"case 3: f_fe_mul_v2", "case 3: f_fe_mul_v1"), "may use f_fe_mul_asm, which is another's", True),
        (("f.c", "0x80100", "0x100"), "with BACKEND=asm, the assembly may be chosen without ADX", False),
        (("f_x86_64.asm", r"\nf_fe_mul_v2_asm:\n", r"\g<0>mulx rax, rax, rax\n"), "chosen without BMI2", False),
    ],
    ids=["carry", "another's code", "test", "instruction"],
)
def test_prove_finds_a_fault_in_one_variant(pair, tmp_path, edit, message, is_refused):
    proof = prove(edited(pair, tmp_path, *edit), glue="none")
    assert message in "\n".join(proof.failures)
    assert not is_refused or ("fe_mul", "refused") in [it[:2] for it in proof.functions]


@needs_adx
@pytest.mark.ci
def test_verify_finds_a_fault_in_a_later_variant(pair, tmp_path):
    failed = {it.backend for it in verify(edited(pair, tmp_path, *WRONG_CARRY), effort=0.05).checks if not it.ok}
    assert failed == {"asm of variant 2 (x86-64)"}


def test_a_damaged_variant_is_named(pair, tmp_path):
    with pytest.raises(CurvesmithError, match=r'in variant 2, "variants\[0\].hints" is missing or wrong'):
        edited(pair, tmp_path, "manifest.json", '"hints": "hints_v2', '"hints": "../hints_v2')


@pytest.mark.parametrize(
    ("source", "cpus"),
    [
        pytest.param(TINY["tiny_koblitz"], "zen3,x86-64", id="binary", marks=pytest.mark.sweep),
        pytest.param(TINY["tiny_edwards"], "skylake,x86-64", id="edwards", marks=pytest.mark.sweep),
        pytest.param(PAIRINGS["tiny_bn"], "amd:zen3,haswell", id="pairing", marks=pytest.mark.sweep),
        pytest.param("k283", "zen3,skylake,adx", marks=pytest.mark.sweep),
        pytest.param("curve25519", "intel:golden-cove,zen3", marks=pytest.mark.sweep),
        pytest.param("p256", "zen3,x86-64", marks=pytest.mark.sweep),
    ],
)
def test_whole_libraries_verify_and_prove(tmp_path, source, cpus):
    folder = write_library(library(source, cpus), tmp_path)
    for backend in ("both", "asm", "portable"):
        make(folder, tmp_path / backend, f"{tmp_path}/{backend}/{folder.name}.o", BACKEND=backend, CFLAGS=WARNINGS)
    assert_passed(report := verify(folder, effort=0.05))
    assert any("variant 2" in check.backend and check.cases for check in report.checks)
    assert prove(folder, glue="none").failures == []


def test_tune_takes_the_profile_of_this_cpu(curvesmith, monkeypatch):  # noqa: F811
    def stop(spec, profile, budget, *, options, **_):
        raise CurvesmithError(f"tuning {profile.name} beside {len(options.cpus)} others")

    intel = replace(read_host(), vendor="GenuineIntel", features=load_profile("skylake").features)
    monkeypatch.setattr("curvesmith.harness.host.read_host", lambda: intel)
    monkeypatch.setattr("curvesmith.harness.tune.tune", stop)
    errors = curvesmith("tune", "field.yaml", "-o", "t.tune", "--cpu", "zen3,amd:zen2,haswell,x86-64")[2]
    assert "only haswell is used" in errors and "tuning haswell beside 0 others" in errors


DENSE = prime_field_spec("f", prime(4, 2, "random")), "exports=fe_mul,fe_vec_mul"


@pytest.mark.ci
def test_ifma_falls_back_on_avx2_unless_it_was_named(tmp_path):
    need("qemu-x86_64")
    folder = write_library(library(DENSE[0], "golden-cove", DENSE[1]), tmp_path)
    assert [it.manifest["lanes"]["multiplier"] for it in folder.variants] == ["ifma", "integer"]
    assert all(("f_fe_mul_asm" in it.symbols) for it in folder.variants)
    assert "variants" not in library(DENSE[0], "golden-cove", DENSE[1], "lanes.multiplier=ifma").files["manifest.json"]
    (tmp_path / "ask.c").write_text(
        '#include <stdio.h>\n#include "f.h"\nextern int f_backend_state;\nbool f_use_lanes(void);\n'
        'int main(void) { int on = f_use_lanes(); printf("%s %d %d", f_backend(), f_backend_state, on); }\n'
    )
    program = link(folder, build(folder, tmp_path, cflags=f"-O1 {WARNINGS}"), [tmp_path / "ask.c"], tmp_path / "ask")
    assert run("qemu-x86_64", "-cpu", "max", program) == "golden-cove 3 1"
    assert prove(folder, glue="none").failures == []


@pytest.mark.ci
def test_lanes_must_be_tested_for_even_if_the_profile_lists_them(tmp_path):
    """A virtual machine may hide AVX2 from a CPU that still gets the variant."""
    folder = write_library(library(DENSE[0], "zen3,x86-64", DENSE[1], "lanes.multiplier=integer"), tmp_path / "good")
    untested = edited(folder, tmp_path, "f.c", r"(?s)(cpu_runs_lanes_v1\(void\).*?)~ebx_7 & 0x20", r"\g<1>0")
    assert "lane code may be chosen without AVX2" in "\n".join(prove(untested, glue="none").failures)
