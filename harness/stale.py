"""Tells whether a vendored folder is what this version of the generator would write."""

from collections.abc import Sequence
from typing import NamedTuple

from curvesmith.generator.errors import CurvesmithError
from curvesmith.generator.options import Options
from curvesmith.generator.pipeline import Library
from curvesmith.generator.profiles import recorded_file
from curvesmith.harness.folder import MANIFEST, Folder


class Recorded(NamedTuple):
    """How a folder was asked for: a profile's name or file, the options, and the keys from --set or --tuning."""

    cpu: str
    options: Options
    overrides: Sequence[str]


def recorded(folder: Folder) -> Recorded:
    match folder.manifest["cpu"], folder.manifest.get("options"):
        case {"name": str(cpu)}, {"syntax": str(syntax), "bindings": list(bindings), "set": list(overrides)} if all(
            isinstance(item, str) for item in (*bindings, *overrides)
        ):
            if recorded_file(folder.name) in folder.manifest["files"]:
                cpu = str(folder.path / recorded_file(folder.name))
            return Recorded(cpu, Options(syntax, frozenset(bindings)), overrides)
    raise CurvesmithError(f"{folder.path / MANIFEST}: its record of the options is damaged. Generate the folder again.")


def differences(folder: Folder, fresh: Library) -> list[str]:
    """One line for each file that differs. Files that curvesmith never wrote, such as build products, do not count."""
    found = []
    for name, text in sorted(fresh.files.items()):
        if not (folder.path / name).is_file():
            found.append(f"{name} is missing")
        elif (folder.path / name).read_bytes() != text.encode():
            found.append(f"{name} differs")
    return found + [
        f"{name} is no longer generated" for name in folder.manifest["files"] if str(name) not in fresh.files
    ]
