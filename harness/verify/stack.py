"""Holds the stack that each function was seen to use against the bound that the header states for it."""

import os
import re

from curvesmith.harness.folder import Folder
from curvesmith.harness.verify.report import Report

CHECK = "stack bounds"


def stated_bounds(folder: Folder) -> dict[str, dict[str, int]]:
    """Bytes, by back end and then by function."""
    header = (folder.path / f"{folder.name}.h").read_text(errors="replace")
    comment = r"Stack: at most (\d+) bytes, or (\d+) in portable C\. \*/\n"
    found = re.findall(rf"{comment}[^(]*?\b{folder.name}_(\w+)\(", header)
    return {backend: {row[2]: int(row[i]) for row in found} for i, backend in enumerate(("asm", "portable"))}


def check_stack(folder: Folder, report: Report) -> None:
    bounds = stated_bounds(folder)
    for backend, measured in report.stack.items():
        check = report.check(CHECK, backend)
        if "CFLAGS" in os.environ:
            check.skipped = "the bounds are for optimised code, and CFLAGS is set"
            continue
        for name, used in measured.items():
            check.cases += 1
            if used > bounds[backend].get(name, 0):
                check.fail(f"{name} used {used} bytes of stack, but the header allows {bounds[backend].get(name, 0)}")
