"""Fills the templates with a library's contents."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from importlib import resources
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

from curvesmith.generator.backends.portable import declaration, print_routine
from curvesmith.generator.backends.x86.features import queries
from curvesmith.generator.compiler import Compiled
from curvesmith.generator.library.contents import Contents, Part
from curvesmith.generator.lowering.words import Param, Role
from curvesmith.generator.options import Options
from curvesmith.generator.plan.plan import Plan
from curvesmith.generator.stack import kernel_stack

FILES = {
    "header.h.j2": "{}.h",
    "glue.c.j2": "{}.c",
    "kernels.h.j2": "{}_kernels.h",
    "portable.c.j2": "{}_portable.c",
    "tables.c.j2": "{}_tables.c",
    "Makefile.j2": "Makefile",
    "CMakeLists.txt.j2": "CMakeLists.txt",
    "README.md.j2": "README.md",
    "LICENSE.j2": "LICENSE",
}

_environment = Environment(
    loader=FunctionLoader(lambda name: resources.files("curvesmith.templates").joinpath(name).read_text("utf-8")),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_environment.filters["raw_declaration"] = declaration
_environment.filters["markdown_text"] = lambda text: re.sub(r"([\\`*_\[\]<>&#|!~])", r"\\\1", text)


def _typed_declaration(param: Param) -> str:
    return declaration(param) if param.by_value else f"{'const ' * (param.role is Role.IN)}{param.type} *{param.name}"


def _raw_argument(param: Param) -> str:
    return param.name if param.by_value else f"({'const ' * (param.role is Role.IN)}uint64_t *){param.name}"


_environment.filters.update(typed_declaration=_typed_declaration, raw_argument=_raw_argument)


def render_files(
    banner: Sequence[str], plan: Plan, contents: Contents, compiled: Compiled, options: Options
) -> dict[str, str]:
    name = contents.name
    shared: dict[str, Any] = {"N": name, "UPPER": name.upper(), "profile": plan.profile, "spec": plan.spec}
    shared["kernel_stack"] = partial(kernel_stack, compiled)

    def render(part: Part) -> str:
        return _environment.get_template(part.template).render(shared | part.context).strip("\n")

    routines = compiled.portable.values()
    context = {
        "banner": banner,
        "options": options,
        "cpuid_queries": queries,
        "contents": contents,
        "decisions": plan.decisions,
        "render": render,
        "kernels": [routine for routine in routines if not routine.private],
        "portable": [print_routine("" if routine.private else f"{name}_c_", routine) for routine in routines],
    }
    texts = {file.format(name): render(Part(f"files/{template}", context)) for template, file in FILES.items()}
    return {file: re.sub(r"\n{3,}", "\n\n", text) + "\n" for file, text in texts.items()}
