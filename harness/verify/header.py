"""Reads the prototypes and constants of a generated header, so that calls are shaped by what it really declares."""

import re
import subprocess
from dataclasses import dataclass

from curvesmith.harness.build import BuildError
from curvesmith.harness.folder import Folder


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    is_pointer: bool
    is_const: bool


@dataclass(frozen=True)
class Function:
    """`name` is without the library's prefix."""

    name: str
    returns: str
    parameters: tuple[Parameter, ...]

    @property
    def is_constant_time(self) -> bool:
        return not re.search(r"_(vartime|verify)(_|$)", self.name)


@dataclass(frozen=True)
class Header:
    """`constants` are the macros that stand for integers, without the prefix."""

    functions: dict[str, Function]
    constants: tuple[str, ...]

    @property
    def pointer_types(self) -> list[str]:
        return sorted({p.type for f in self.functions.values() for p in f.parameters if p.is_pointer})


def read_header(folder: Folder) -> Header:
    command = ["cc", "-std=c99", "-E", "-P", "-dD", str(folder.path / f"{folder.name}.h")]
    result = subprocess.run(command, check=False, capture_output=True, errors="replace")
    if result.returncode != 0:
        raise BuildError(f"{folder.name}.h does not compile:\n{result.stderr}")
    upper = folder.name.upper()
    integer = rf"(?:[\d ()+*/-]|{upper}_\w+_BYTES)"
    constants = re.findall(rf"^#define {upper}_(\w+) (?=.*\w){integer}+$", result.stdout, re.MULTILINE)
    code = re.sub(r"^#.*", "", result.stdout, flags=re.MULTILINE)
    functions = {
        name: Function(name, returns.strip(), tuple(_parameter(text) for text in listed.split(",") if text != "void"))
        for returns, name, listed in re.findall(rf"(\w+[\s*]+){folder.name}_(\w+)\s*\(([^()]*)\)", code)
    }
    return Header(functions, tuple(constants))


def _parameter(text: str) -> Parameter:
    words = re.findall(r"\w+", text.partition("[")[0])
    *kind, name = (word for word in words if word not in ("const", "restrict"))
    return Parameter(name, " ".join(kind), "*" in text or "[" in text, "const" in words)
