"""The encodings of Ethereum, gnark-crypto and arkworks: on every kind of curve, and against the real libraries."""

import ctypes
import re
import shutil
import sys
from functools import cache
from pathlib import Path
from random import Random

import pytest
from curves import FULL_SIZE, MIDDLE_SIZE, PAIRINGS, TINY, curve_spec
from peer_libraries import loaded
from sizes import sized
from tools import need, run

from curvesmith.generator.errors import SpecError
from curvesmith.generator.spec import load, loads
from curvesmith.generator.spec.encodings import FORMATS
from curvesmith.harness.folder import open_folder
from curvesmith.harness.peers.recipes import RECIPES
from curvesmith.harness.reference import model_of
from curvesmith.harness.verify import check_points, verify
from curvesmith.harness.verify import run as verifying
from curvesmith.harness.verify.check_points import byte_strings

DECODERS = Path(__file__).parent / "decoders"
MADE_UP = TINY | FULL_SIZE | MIDDLE_SIZE | PAIRINGS
MADE_UP["edwards8"] = curve_spec("edwards8", "prime: 241", "edwards", a=-1, d=33, order=59, cofactor=4)
CODECS = ("exports=*_encode,*_decode,*_decode_trusted,*_to_affine,fe*_to_bytes", "lanes.multiplier=none")


def spec_of(name, *overrides):
    return loads(MADE_UP[name], overrides) if name in MADE_UP else load(name, overrides)


def groups_of(spec):
    model = model_of(spec)
    return {"point": model.group} | ({"g2": model.pairing.g2} if model.pairing else {})


# Between them these have each set of flags, with and without padding or an added byte, over Fp and over Fp2.
LAYOUTS = [
    ("ethereum", "tiny_cofactor"),
    ("ethereum", "tiny_gls"),
    ("ethereum", "tiny_bls12"),
    ("ethereum", "random256"),
    ("ethereum", "random384"),
    ("gnark", "tiny_j1728"),
    ("gnark", "tiny_bn"),
    ("gnark", "tiny_edwards_incomplete"),
    ("gnark", "random64"),
    ("gnark", "bn126"),
    ("arkworks", "tiny_a3"),
    ("arkworks", "tiny_j1728"),
    ("arkworks", "tiny_bls12"),
    ("arkworks", "tiny_edwards_noncyclic"),
    ("arkworks", "tiny_gls_edwards"),
    ("arkworks", "edwards48"),
]
QUICK = [("arkworks", "tiny_j1728")]
IN_CI = [("ethereum", "tiny_gls")]


@pytest.mark.parametrize(("encoding", "name"), sized(LAYOUTS, test=QUICK, ci=IN_CI))
def test_an_encoding_passes_verify(verified, encoding, name):
    report = verified(MADE_UP[name], f"encoding={encoding}", *CODECS)
    assert report.check("point encodings", "asm").cases_of["point_decode"] > 100
    assert report.check("point affine points", "asm").cases_of["point_decode_trusted"] > 100


@pytest.mark.parametrize(("encoding", "name"), LAYOUTS)
def test_the_self_test_expects_what_the_model_writes(encoding, name):
    spec = spec_of(name, f"encoding={encoding}")
    group, layout = model_of(spec).group, FORMATS[encoding](spec.curve)
    for k in (1, -1):
        point = spec.curve.mul(k % spec.order, spec.generator)
        assert layout.encode(spec.curve, *point) == group.encoding.encode(group.mul_base(k), False)


@pytest.mark.parametrize(
    ("encoding", "name", "start", "end"),
    [
        ("gnark", "alt_bn128.point", "c0000000", "00000001"),
        ("gnark", "alt_bn128.g2", "d98e9393", "d992f6ed"),
        ("gnark", "jubjub.point", "aa92d259", "f13c529d"),
        ("arkworks", "alt_bn128.g2", "edf692d9", "93938e99"),
        ("arkworks", "secp256k1.point", "9817f816", "66be7980"),
        ("arkworks", "ed25519.point", "58666666", "666666e6"),
        ("arkworks", "bls12_381.point", "b7f1d3a7", "db22c6bb"),
    ],
)
def test_the_model_compresses_as_the_library_did(encoding, name, start, end):
    """These are the ends of what the real library writes for the negative of the generator."""
    curve, prefix = name.split(".")
    group = groups_of(load(curve, [f"encoding={encoding}", "protocols="]))[prefix]
    digits = group.encoding.encode(group.mul_base(-1), True).hex()
    assert (digits[:8], digits[-8:]) == (start, end)


@pytest.mark.parametrize(
    ("encoding", "name", "message"),
    [
        ("ethereum", "p521", "at most 512 bits"),
        ("ethereum", "tiny_j1728", "whose b is not 0"),
        ("ethereum", "tiny_edwards", "fit are: sec1, rfc8032, gnark, arkworks."),
        ("gnark", "ed448", "leaves a bit of its top 64-bit word"),
        ("gnark", "tiny_gls_edwards", "fit are: sec1, arkworks."),
        ("arkworks", "tiny_montgomery", "fit are: sec1."),
        ("arkworks", "tiny_binary", "a Weierstrass curve, or an Edwards curve"),
        ("arkworks", "edwards8", "more or less than 8 bits"),
    ],
)
def test_an_encoding_that_does_not_fit_says_what_it_needs(encoding, name, message):
    with pytest.raises(SpecError, match=rf"(?s)encoding: {encoding} needs .*{re.escape(message)}"):
        spec_of(name, f"encoding={encoding}")


@pytest.mark.parametrize(
    ("encoding", "name", "right", "wrong"),
    sized(
        [
            ("ethereum", "tiny_gls", "word_is_zero(padding)", "true"),
            ("arkworks", "tiny_a3", "in[2] & 0xffu", "in[2] & 0xc0u"),
            ("arkworks", "tiny_j1728", "identity &= tiny_j1728_fe_is_zero(&y);", ""),
        ],
        ci=[("ethereum", "tiny_gls", "word_is_zero(padding)", "true")],
    ),
)
def test_verify_finds_a_decoder_that_takes_a_second_spelling(
    generated, quick_builds, monkeypatch, tmp_path, encoding, name, right, wrong
):
    monkeypatch.setattr(verifying, "SUITES", [check_points.checks])
    folder = shutil.copytree(generated(MADE_UP[name], f"encoding={encoding}", *CODECS).path, tmp_path / name)
    text = (folder / f"{name}.c").read_text()
    assert right in text
    (folder / f"{name}.c").write_text(text.replace(right, wrong))
    assert not verify(open_folder(folder), effort=0.1).check("point encodings", "portable").ok


@pytest.fixture(scope="session")
def decoder(workspace):
    """`decoder(encoding)` is a command that reads lines of a group's name and bytes in hex. It answers each with
    "refused", or with the point's compressed and uncompressed bytes and the coefficients of its coordinates."""

    def gnark(folder):
        need("go")
        shutil.copy(DECODERS / "gnark.go", folder)
        (folder / "go.mod").write_text("module decoder\n")
        run("go", "get", "{0.package}@v{0.package_version}".format(RECIPES["gnark-crypto"]), cwd=folder)
        run("go", "build", "-mod=mod", "-buildvcs=false", cwd=folder, env={"GOAMD64": "v3"})
        return [folder / "decoder"]

    def arkworks(folder):
        need("cargo")
        crates = "ec ff serialize bn254 bls12-377 bls12-381 ed25519 ed-on-bls12-381 pallas secp256k1"
        (folder / "Cargo.toml").write_text(
            f'[package]\nname = "decoder"\nedition = "2021"\n[workspace]\n[[bin]]\nname = "decoder"\n'
            f'path = "{DECODERS / "arkworks.rs"}"\n[profile.dev]\ndebug = false\n[dependencies]\n'
            + "".join(f'ark-{crate} = "=0.6.0"\n' for crate in crates.split())
        )
        run("cargo", "build", "--target-dir", "target", cwd=folder)
        return [folder / "target/debug/decoder"]

    def ethereum(folder):
        run(sys.executable, "-m", "pip", "install", "--no-compile", "--target", folder, "ethereum-execution==2.20.0")
        return ["env", f"PYTHONPATH={folder}", sys.executable, DECODERS / "ethereum_specs.py"]

    @cache
    def command(encoding):
        with workspace("decoder", encoding) as folder:
            return {"gnark": gnark, "arkworks": arkworks, "ethereum": ethereum}[encoding](folder)

    return command


def our_answer(library, folder, group, data):
    """What a decoder would say, with zeros for the coordinates at infinity."""

    def call(name, *arguments, returns=ctypes.c_bool):
        function = library[f"{folder.name}_{name}"]
        function.restype = returns
        return function(*arguments)

    point, x, y = ((ctypes.c_uint64 * 64)() for _ in range(3))
    if not call(f"{group}_decode", point, data, ctypes.c_size_t(len(data))):
        return None
    out, forms, numbers = ctypes.create_string_buffer(512), [], []
    for compressed in (True, False):
        size = call(f"{group}_encode", out, point, compressed, returns=ctypes.c_size_t)
        forms.append(out.raw[:size])
    call(f"{group}_to_affine", x, y, point)
    size, field = folder.spec.field.byte_length, folder.spec.pairing.field_name if group == "g2" else "fe"
    degree = folder.spec.fields[field].degree
    for coordinate in (x, y):
        call(f"{field}_to_bytes", out, coordinate)
        numbers += [int.from_bytes(out.raw[size * i : size * (i + 1)]) for i in range(degree)]
    return forms, numbers


PAIRING_CURVES = ("alt_bn128", "bls12_381", "bls12_377")
REAL = [
    *(("ethereum", name) for name in PAIRING_CURVES[:2]),
    *(("gnark", name) for name in (*PAIRING_CURVES, "grumpkin", "jubjub", "secp256k1", "stark")),
    *(("gnark", name) for name in ("bls24_315", "bw6_761")),
    *(("arkworks", name) for name in (*PAIRING_CURVES, "ed25519", "jubjub", "pallas", "secp256k1")),
]


@pytest.mark.parametrize(("encoding", "name"), sized(REAL))
def test_the_real_library_agrees(generated, built, decoder, encoding, name):
    """We accept just the strings that it accepts and would write itself, as the same point. So does the model."""
    folder, random = generated(name, f"encoding={encoding}", *CODECS), Random(name)
    library, p = loaded(built(folder)), folder.spec.field.order
    for prefix, group in groups_of(folder.spec).items():
        points = [group.mul_base(random.randrange(group.order)) for _ in range(20)]
        strings = [*byte_strings(group), *(group.encoding.encode(it, flag) for it in points for flag in (True, False))]
        lines = run(*decoder(encoding), input="".join(f"{name}.{prefix} {data.hex()}\n" for data in strings))
        accepted, identity = (
            0,
            [*(group.identity or [0] * 2 * (folder.spec.pairing.field.degree if prefix == "g2" else 1))],
        )
        for data, line in zip(strings, lines.splitlines(), strict=True):
            theirs = None
            if line != "refused" and data.hex() in (words := line.split())[:2]:
                numbers = [int(it) % p for it in re.findall(r"-?\d+", " ".join(words[2:]))]
                theirs = [*map(bytes.fromhex, words[:2])], numbers or identity
                if (name, prefix) == ("bw6_761", "g2") and any(numbers) and not group.in_subgroup(tuple(numbers)):
                    # gnark-crypto's subgroup test lets a component of order 3 through, and ours must not.
                    assert group.mul(3 * group.order, tuple(numbers)) is None
                    theirs = None
            assert our_answer(library, folder, prefix, data) == theirs, data.hex()
            assert bool(group.decode(data)) == bool(theirs), data.hex()
            accepted += bool(theirs)
        assert 40 < accepted < len(strings) - 50
