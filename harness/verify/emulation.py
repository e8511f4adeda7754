"""Lets valgrind, which has no 256-bit vpclmulqdq, run assembly that uses it."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from curvesmith.harness.folder import Folder

_WIDE = re.compile(r"vpclmulqdq +ymm(?P<r>\d+), *(?P<a>ymm\d+), *(?P<b>ymm\d+|\[.*\]), *(?P<halves>\w+)")
# One lane at a time, through the red zone, which no kernel uses. No flag or other register changes.
_BY_LANES = r"""vmovdqu [rsp-32], \g<a>
    vmovdqu ymm\g<r>, \g<b>
    vmovdqu [rsp-64], ymm\g<r>
    vmovdqu xmm\g<r>, [rsp-16]
    vpclmulqdq xmm\g<r>, xmm\g<r>, [rsp-48], \g<halves>
    vmovdqu [rsp-16], xmm\g<r>
    vmovdqu xmm\g<r>, [rsp-32]
    vpclmulqdq xmm\g<r>, xmm\g<r>, [rsp-64], \g<halves>
    vinserti128 ymm\g<r>, ymm\g<r>, [rsp-16], 1"""


def for_valgrind(folder: Folder, scratch: Path) -> Folder:
    """The folder itself, or a copy with the same results, branches and secret addresses. Only its assembly is newer."""
    if "vpclmulqdq" not in folder.manifest["cpu"]["features"]:
        return folder
    copy = scratch / "emulated"
    copy.mkdir()
    for file in filter(Path.is_file, folder.path.iterdir()):
        shutil.copy2(file, copy)
        if file.suffix in (".asm", ".S"):
            (copy / file.name).write_text(_WIDE.sub(_BY_LANES, file.read_text(errors="replace")))
    return replace(folder, path=copy)
