"""Writing the single files that commands are asked for, without harming what is there."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from curvesmith.cli.options import require_writable
from curvesmith.generator.errors import CurvesmithError


def require_output(path: Path, option: str) -> None:
    if os.path.isdir(path) or not os.path.isdir(path.parent):
        raise CurvesmithError(f"{path}: {option} needs the name of a file in a folder that exists.")
    require_writable(path.parent, option)


def require_replaceable(path: Path, kind: str, read: Callable[[Path], object]) -> None:
    """An existing file must be empty or one that `read` takes, so that a slip of -o cannot destroy a spec."""
    require_output(path, "-o")
    refusal = CurvesmithError(f"{path}: this exists and is not a {kind}. Move it away, or choose another with -o.")
    if path.exists() and not path.is_file():
        raise refusal
    try:
        if path.exists() and path.stat().st_size:
            read(path)
    except CurvesmithError as error:
        raise refusal from error


def replace_file(path: Path, text: str) -> None:
    """The file holds the old text or the new, however the command is stopped."""
    path = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".curvesmith-", dir=path.parent) as aside:
        Path(aside, "new").write_text(text, encoding="utf-8")
        Path(aside, "new").replace(path)
