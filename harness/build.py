"""Builds a generated folder through its own Makefile, and links C sources against the result."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from curvesmith.generator.errors import CurvesmithError
from curvesmith.harness.folder import Folder

C_TOOLS = ("make", "cc", "ar")  # enough for a folder in GAS syntax
BUILD_TOOLS = (*C_TOOLS, "nasm")
_DEBIAN_PACKAGES = {"cc": "gcc", "ar": "binutils", "objdump": "binutils", "c++": "g++"}
# A parent make passes its own options and variables down through these.
_MAKE_VARIABLES = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "BACKEND", "BUILD")


class BuildError(CurvesmithError):
    """The compiler, assembler or linker refused. The message ends with what it printed."""


def require_tools(*tools: str) -> None:
    """Checks that the programs (by default those that a build needs) are on the PATH. Call it before slow work."""
    missing = [tool for tool in tools or BUILD_TOOLS if shutil.which(tool) is None]
    if missing:
        packages = " ".join(dict.fromkeys(_DEBIAN_PACKAGES.get(tool, Path(tool).name) for tool in missing))
        raise CurvesmithError(
            f"cannot find {', '.join(missing)} on the PATH. On Debian or Ubuntu: sudo apt-get install {packages}"
        )


def build(
    folder: Folder,
    build_dir: Path,
    *,
    backend: str | None = None,
    cc: str | None = None,
    cflags: str | None = None,
    cppflags: str | None = None,
) -> Path:
    """Builds the folder into `build_dir`, leaving the folder itself untouched, and returns the path of libN.a."""
    require_tools("make", "ar", cc.split()[0] if cc else "cc", *_assembler(folder) * (backend != "portable"))
    build_dir = build_dir.resolve()
    build_dir.mkdir(parents=True, exist_ok=True)
    variables = {"BUILD": build_dir, "BACKEND": backend, "CC": cc, "CFLAGS": cflags, "CPPFLAGS": cppflags}
    settings = [f"{key}={value}" for key, value in variables.items() if value is not None]
    _run(["make", "--silent", "-C", str(folder.path), *settings], f"{folder.name} does not build")
    return build_dir / f"lib{folder.name}.a"


def build_object(folder: Folder, build_dir: Path, part: str, **variables: str) -> Path:
    """Builds only N_`part`.o, as `build` would. `variables` are those of the Makefile."""
    require_tools(*C_TOOLS, *_assembler(folder))
    target = build_dir.resolve() / f"{folder.name}_{part}.o"
    settings = [f"{key}={value}" for key, value in {"BUILD": target.parent, **variables}.items()]
    _run(["make", "--silent", "-C", str(folder.path), *settings, str(target)], f"{folder.name} does not build")
    return target


def link(
    folder: Folder,
    archive: Path,
    sources: Sequence[Path],
    output: Path,
    *,
    shared: bool = False,
    flags: Sequence[str] = (),
    cc: str = "cc",
) -> Path:
    """Compiles `sources` against the folder's headers and links them with `archive`, which `build` returned.

    The result is a program, or with `shared` a shared object that holds the whole archive and so exports the whole
    public interface. Either may use the archive's hidden symbols. `flags` come last, so they may name libraries.
    """
    require_tools(cc)
    library = [str(archive)]
    if shared:
        library = ["-shared", "-fPIC", "-Wl,-Bsymbolic", "-Wl,--whole-archive", *library, "-Wl,--no-whole-archive"]
    command = [cc, "-O2", "-I", str(folder.path), "-o", str(output), *map(str, sources), *library, *flags]
    _run(command, f"{output.name} does not link against {folder.name}")
    return output


def _assembler(folder: Folder) -> list[str]:
    return ["nasm"] * (folder.manifest.get("options", {}).get("syntax") != "gas")


def _run(command: Sequence[str], failure: str) -> None:
    environment = {key: value for key, value in os.environ.items() if key not in _MAKE_VARIABLES}
    result = subprocess.run(
        command, check=False, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    )
    if result.returncode != 0:
        raise BuildError(f"{failure}:\n" + "\n".join(result.stdout.splitlines()[-20:]))
