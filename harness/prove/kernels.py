"""Proves the kernels of one object file, each by the method for its kind."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from curvesmith.harness.prove import inversion
from curvesmith.harness.prove.chains import Lemmas
from curvesmith.harness.prove.contracts import Kernel
from curvesmith.harness.prove.control import Execution
from curvesmith.harness.prove.formulas import example_of, inputs_of, prove_formula
from curvesmith.harness.prove.hints import Hints
from curvesmith.harness.prove.objects import ObjectFile
from curvesmith.harness.prove.refusal import Refusal
from curvesmith.harness.prove.scans import prove_scan
from curvesmith.harness.prove.terms import Terms
from curvesmith.harness.prove.witnesses import find_witness


class Prover:
    """Lemmas that it has proved are kept, so one prover serves many objects that share their contracts and hints."""

    def __init__(self, kernels: Sequence[Kernel], hints: Hints) -> None:
        self.kernels, self.lemmas = kernels, Lemmas(hints)

    def prove(self, code: ObjectFile, kernel: Kernel) -> bool:
        """False if the kind of kernel is one whose value cannot be proved. All else is proved, or is a Refusal."""
        try:
            if kernel.kind == "field":
                prove_formula(code, kernel, self.lemmas)
            elif kernel.kind == "scan":
                prove_scan(code, kernel)
            elif kernel.kind in inversion.KINDS:
                inversion.Inversion(kernel, self.kernels).prove(code, self.lemmas)
            else:
                _prove_conduct(code, kernel)
                return False
        except (LookupError, TypeError, ValueError) as error:
            raise Refusal(f"the contract and the hints fit each other and the code ({error!r})") from error
        return True

    def witness(self, code: ObjectFile, kernel: Kernel, **options: int) -> str:
        """An input on which the kernel is wrong, if one is found."""
        if kernel.kind in inversion.KINDS:
            contract = inversion.Inversion(kernel, self.kernels)
            return find_witness(code, kernel, contract.inputs, contract.example, **options)
        if kernel.kind == "field":
            return find_witness(code, kernel, inputs_of(kernel), partial(example_of, kernel), **options)
        return ""


def _prove_conduct(code: ObjectFile, kernel: Kernel) -> None:
    """Memory, the ABI and constant time, for any words as inputs."""
    terms = Terms()
    read = [param for param in kernel.params if param.role in ("in", "inout", "flag")]
    inputs = {(param.name, 8 * i): terms.variable(param.name) for param in read for i in range(max(param.words, 1))}
    execution = Execution(code, kernel, terms, inputs)
    counts = [param.name for param in kernel.params if param.role == "count"]
    while counts and execution.run():
        execution.loop(counts[0], lambda turn: {k: terms.variable("") for k in turn.before if k in turn.after})
    execution.finish()
