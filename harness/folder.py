"""Generated folders on disk: writing one without harming what is there, and reading one back."""

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from curvesmith.generator.errors import CurvesmithError
from curvesmith.generator.options import Options
from curvesmith.generator.pipeline import Library, generate
from curvesmith.generator.profiles import Profile
from curvesmith.generator.spec import Spec, bundled, load, loads

MANIFEST = "manifest.json"
MANIFEST_FORMAT = 1
_REQUIRED = {"name": str, "spec": str, "cpu": dict, "files": list, "fields": dict, "kernels": list}


@dataclass(frozen=True)
class Folder:
    """A generated library on disk. `name` is its C prefix, and `spec` the spec that its manifest records."""

    path: Path
    manifest: Mapping[str, Any]
    name: str
    spec: Spec


def open_folder(path: str | Path) -> Folder:
    """Reads a generated folder's manifest. Nothing in the folder is changed."""
    path = Path(path)
    manifest = _read_manifest(path)
    spec = loads(manifest["spec"], origin=f"{path / MANIFEST} (its spec)")
    if spec.name != manifest["name"]:
        raise _damaged(path, "its name and its spec's name differ")
    return Folder(path.resolve(), manifest, spec.name, spec)


def resolve(
    source: str | Path, overrides: Sequence[str], profile: Profile, scratch_dir: Path, options: Options | None = None
) -> Folder:
    """The folder that a command should judge: `source` itself if it is one, or else its spec generated in scratch."""
    path = Path(source)
    if os.path.isdir(path) and (os.path.exists(path / MANIFEST) or str(source) not in bundled()):
        if overrides:
            raise CurvesmithError(f"{path}: a generated folder is judged as it is, so --set cannot apply to it.")
        return open_folder(path)
    return write_library(generate(load(source, overrides), profile, options), scratch_dir)


def write_library(library: Library, out_dir: str | Path) -> Folder:
    """Writes `out_dir`/NAME.

    Only files that the folder's earlier manifest lists are replaced or removed. Unchanged files keep their times, so
    that `make` rebuilds nothing. After a failure the earlier output is as it was.
    """
    target = Path(out_dir) / library.name
    try:
        ours = _files_written_before(target)
        contents = {name: text.encode() for name, text in library.files.items()}
        changed = {name: data for name, data in contents.items() if not _holds(target / name, data)}
        for name in changed:
            if name not in ours and os.path.lexists(target / name):
                raise CurvesmithError(
                    f"{target / name}: curvesmith did not write this file and will not replace it. "
                    "Move it away, or choose another folder with -o."
                )
        if changed:
            target.mkdir(parents=True, exist_ok=True)
            _swap_in(target, changed, stale=sorted(ours - contents.keys()))
    except OSError as error:
        raise CurvesmithError(
            f"{target}: cannot write here: {error.strerror}. Choose another folder with -o."
        ) from error
    return open_folder(target)


def _swap_in(target: Path, changed: Mapping[str, bytes], stale: Sequence[str]) -> None:
    """Writes everything aside first, so that a full disk stops nothing halfway, and undoes the renames on failure."""
    with tempfile.TemporaryDirectory(prefix=".curvesmith-", dir=target) as aside:
        moves = [(target / name, Path(aside, f"stale-{index}")) for index, name in enumerate(stale)]
        for index, name in enumerate(sorted(changed, key=lambda name: name == MANIFEST)):
            Path(aside, f"new-{index}").write_bytes(changed[name])
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            if (target / name).exists():
                moves.append((target / name, Path(aside, f"old-{index}")))
            moves.append((Path(aside, f"new-{index}"), target / name))
        done = []
        try:
            for source, destination in moves:
                source.rename(destination)
                done.append((source, destination))
        except BaseException:
            for source, destination in reversed(done):
                destination.rename(source)
            raise


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.read_bytes() == data


def _files_written_before(target: Path) -> set[str]:
    """The plain files inside `target` that its manifest lists. Anyone may have edited that list."""
    if not os.path.lexists(target / MANIFEST):
        return set()
    root = target.resolve()
    listed = [name for name in _read_manifest(target)["files"] if isinstance(name, str)]
    return {
        name
        for name in [*listed, MANIFEST]
        if re.fullmatch(r"\w[\w.+-]*(/\w[\w.+-]*)*", name)
        and os.path.isfile(root / name)
        and (root / name).resolve() == root / PurePosixPath(name)
    }


def _read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except FileNotFoundError:
        raise CurvesmithError(f"{folder}: this is not a generated folder: it has no {MANIFEST}.") from None
    except OSError as error:
        raise CurvesmithError(f"{folder / MANIFEST}: cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise _damaged(folder, "it is not JSON") from error
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
        raise _damaged(folder, 'it has no "format"')
    if manifest["format"] > MANIFEST_FORMAT:
        raise CurvesmithError(
            f"{folder / MANIFEST}: a newer curvesmith wrote this (format {manifest['format']}; this version reads "
            f"{MANIFEST_FORMAT}). Upgrade curvesmith, or generate into another folder."
        )
    for key, kind in _REQUIRED.items():
        if not isinstance(manifest.get(key), kind):
            raise _damaged(folder, f'"{key}" is missing or of the wrong kind')
    return manifest


def _damaged(folder: Path, cause: str) -> CurvesmithError:
    return CurvesmithError(
        f"{folder / MANIFEST}: this manifest is damaged or is not curvesmith's: {cause}. "
        "Move the folder away and generate it again."
    )
