"""Decides what a library holds, from its plan."""

from curvesmith.generator.library.binary_fields import add_binary_field
from curvesmith.generator.library.binary_groups import add_binary_group
from curvesmith.generator.library.contents import Contents
from curvesmith.generator.library.fields import add_field
from curvesmith.generator.library.groups import add_group
from curvesmith.generator.library.pairings import add_pairing, own_functions
from curvesmith.generator.library.protocols import add_protocols
from curvesmith.generator.plan.binary_fields import BinaryFieldPlan
from curvesmith.generator.plan.binary_groups import BinaryGroupPlan
from curvesmith.generator.plan.plan import Plan


def gather(plan: Plan, prefix: str | None = None) -> Contents:
    """`prefix` starts the public identifiers in place of the spec's name."""
    spec = plan.spec
    contents = Contents(prefix or spec.name)
    if isinstance(plan.field, BinaryFieldPlan):
        field = add_binary_field(contents, plan.field)
    else:
        field = add_field(contents, "fe", plan.field, roots=True)
    if plan.group and plan.scalars:
        scalars = add_field(contents, "scalar", plan.scalars, roots=False)
        own = own_functions(plan.pairing.subgroups[0]) if plan.pairing else frozenset()
        system = (
            add_binary_group("point", field, scalars, plan.group, spec.encoding)
            if isinstance(plan.group, BinaryGroupPlan)
            else add_group("point", field, scalars, plan.group, spec.encoding, own)
        )
        contents.macros["HAS_CURVE"] = 1
        if spec.cofactor > 1:
            contents.macros["HAS_CURVEPOINT"] = 1
        add_protocols(spec, system, scalars)
        if plan.pairing:
            add_pairing(system, scalars, plan.pairing, spec.encoding)
    return contents
