"""Proves a kernel whose contract is a formula: field, point and tower kernels alike."""

from __future__ import annotations

from collections.abc import Mapping
from random import Random

from curvesmith.harness.prove.chains import Lemmas, Meaning, last_address
from curvesmith.harness.prove.contracts import Kernel, Place, Section, Slot
from curvesmith.harness.prove.matching import Match
from curvesmith.harness.prove.objects import ObjectFile
from curvesmith.harness.prove.polynomials import Range
from curvesmith.harness.prove.refusal import Refusal
from curvesmith.harness.prove.residues import Form, Forms
from curvesmith.harness.prove.witnesses import Wanted, edge_value


def inputs_of(kernel: Kernel) -> list[Slot]:
    flags = [Slot(param.name, (param.name, 0), 1, Range(0, 1)) for param in kernel.params if param.role == "flag"]
    return [*kernel.slots("in", "inout"), *flags]


def formula(kernel: Kernel, section: Section, forms: Forms, stored: Mapping[Place, Form]) -> dict[Slot, Form]:
    """What the contract gives each slot, in terms of what the slots hold. Both are scaled as they are stored."""
    field, values = forms.field, list[Form]()
    for op, *args in section.steps:
        if op == "load":
            terms = [(field.invert(field.residue(field.scale)), stored[kernel.slot(*args).place])]
        elif op == "const":
            terms = [(1, forms.constant(int(args[0], 16)))]
        elif op == "mul":
            terms = [(1, forms.product([values[i] for i in args]))]
        elif op == "lin":
            terms = [(field.integer(factor), values[i]) for factor, i in args[0]]
        elif op == "half":
            terms = [(field.invert(field.integer(2)), values[args[0]])]
        elif op == "select":
            flag, a, b = stored[args[0], 0], values[args[1]], values[args[2]]
            terms = [(1, a), (field.integer(-1), forms.product([flag, a])), (1, forms.product([flag, b]))]
        else:
            raise Refusal(f"the prover knows the step {op}")
        values.append(forms.sum(terms))
    return {slot: forms.sum([(field.residue(field.scale), values[step])]) for slot, step in section.stores.items()}


def prove_formula(code: ObjectFile, kernel: Kernel, lemmas: Lemmas) -> None:
    """Each section takes slots within their bounds and leaves them so, which is also the invariant of a loop."""
    assert kernel.field
    inputs = inputs_of(kernel)
    match = Match(code, kernel, lemmas, inputs)
    for section, block in zip(kernel.sections, lemmas.hints.kernels[kernel.name], strict=True):
        outputs = list(section.stores)
        computation = match.loop(block, outputs, section.repeat) if section.repeat else match.straight(block, outputs)
        meaning = Meaning(kernel.field, [*inputs, *kernel.slots("out", "local")])
        stored = {place: number.residue for place, number in meaning.inputs.items()}
        wanted = formula(kernel, section, meaning.forms, stored)
        for slot, number in meaning.outputs(computation, outputs).items():
            if number.residue != wanted[slot]:
                raise Refusal(f"{slot.name} is the value of its formula", last_address(match.memory[slot.place]))
    match.finish()


def example_of(kernel: Kernel, random: Random) -> tuple[Mapping[Place, int], list[Wanted]]:
    """An input within the contract, and what it should give when every count is 1."""
    assert kernel.field
    forms, written = Forms(kernel.field), dict[Slot, Form]()
    given = {slot.place: edge_value(random, slot.bound, kernel.field.modulus) for slot in inputs_of(kernel)}
    stored = {place: forms.constant(value) for place, value in given.items()}
    for section in kernel.sections:
        written |= formula(kernel, section, forms, stored)
        stored |= {slot.place: form for slot, form in written.items()}
    outputs = kernel.slots("out", "inout")
    return given, [Wanted(slot, dict(form).get(0, 0)) for slot, form in written.items() if slot in outputs]
