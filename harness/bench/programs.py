"""Links the runner with a generated library, or with a peer."""

from pathlib import Path

from curvesmith.harness.bench.kernels import kernel_loops
from curvesmith.harness.bench.limits import YARDSTICK_LOOP, products
from curvesmith.harness.build import build, link
from curvesmith.harness.folder import Folder
from curvesmith.harness.peers.catalog import Adapter
from curvesmith.harness.peers.recipes import RUNNER, run


def build_runner(scratch: Path) -> Path:
    run(["cc", "-O2", "-c", RUNNER / "runner.c"], scratch)
    return scratch / "runner.o"


def link_generated(folder: Folder, runner: Path, work: Path, *, kernels: bool, portable: bool, backend: str | None = None) -> Path:
    """Builds the folder as its Makefile does by default, so that what is timed is what a user gets."""
    archive = build(folder, work, backend=backend)
    flags = [f"-DHEADER=<{folder.name}.h>", f"-DPREFIX={folder.name}_", f"-DMACRO_PREFIX={folder.name.upper()}_"]
    if portable:
        flags.append("-DFORCE_PORTABLE")
    loops = kernel_loops(folder, "portable" if portable else "asm") if kernels else ""
    if products(folder) and not portable:
        loops += YARDSTICK_LOOP
    if loops:
        (work / "kernel-loops.h").write_text(loops)
        flags += ["-iquote", str(work), '-DEXTRA_OPERATIONS="kernel-loops.h"']
    return link(folder, archive, [RUNNER / "generated.c", runner], work / "timed", flags=flags)


def link_peer(adapter: Adapter, runner: Path, program: Path) -> Path:
    run(["cc", "-O2", "-I", RUNNER, "-o", program, runner, *adapter.arguments], program.parent)
    return program
