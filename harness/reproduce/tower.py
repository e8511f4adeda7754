"""Thesis Table 6.2: the products and reductions in the pairing's kernels, after the field passes."""

from collections.abc import Iterator
from dataclasses import replace

from curvesmith.generator.explain import operation_counts
from curvesmith.generator.library.assemble import gather
from curvesmith.generator.passes.pipeline import optimise
from curvesmith.generator.plan.plan import make_plan
from curvesmith.generator.profiles import load_profile
from curvesmith.generator.spec import load
from curvesmith.harness.reproduce.exhibit import Exhibit

# Our kernel; the thesis's products, squares and reductions in Fp2; and its reduced products in Fp. Its 4M for a line's
# value at P are moved to the sparse multiplication, which is where our kernels do them.
PAPER = {
    "Fp2 multiplication": ("fe2_mul", 1, 0, 1, 0),
    "Fp2 squaring": ("fe2_sqr", 0, 1, 1, 0),
    "doubling and line": ("miller_double", 3, 6, 8, 0),
    "addition and line": ("miller_add", 11, 2, 11, 0),
    "Fp12 multiplication": ("fp12_mul", 18, 0, 6, 0),
    "sparse multiplication": ("miller_multiply", 13, 0, 6, 4),
    "Fp12 squaring": ("fp12_sqr", 12, 0, 6, 0),
    "cyclotomic squaring": ("cyclotomic_sqr_n", 0, 9, 6, 0),
    "compressed squaring": ("compressed_sqr_n", 0, 6, 4, 0),
    "Frobenius": ("fp12_frobenius", 5, 0, 5, 0),
    "Frobenius squared": ("fp12_frobenius_2", 0, 0, 0, 10),
}


def exhibits() -> Iterator[Exhibit]:
    settings = ["pairing.calls=fp", "pairing.coordinates=homogeneous", "multiply.fixed_base.table_bytes=4096"]
    plan = make_plan(load("bn254n", settings), load_profile())
    kernels = {kernel.name: kernel for kernel, _ in gather(plan).kernels}

    def ours(name: str, lazy: bool) -> str:
        kernel, switches = kernels[name], replace(plan.switches, lazy_reduction=lazy)
        counts = operation_counts([optimise(part.graph, kernel.field, switches, False) for part in kernel.sections])
        return f"{counts['M'] + counts['S']}M + {counts['R']}R"

    rows = [
        [label, f"{3 * m + 2 * s + base}M + {2 * r + base}R", ours(name, True), ours(name, False)]
        for label, (name, m, s, r, base) in PAPER.items()
    ]
    headings = ("", "thesis", "ours", "ours, without lazy reduction")
    yield Exhibit("Thesis Table 6.2, on bn254n", headings, rows, "M is an integer product, and R a reduction modulo p.")
