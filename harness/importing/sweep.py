"""Imports, generates and verifies every curve in a copy of the std-curves database."""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from curvesmith.generator.errors import CurvesmithError
from curvesmith.generator.pipeline import generate
from curvesmith.generator.spec import Spec
from curvesmith.harness.folder import write_library
from curvesmith.harness.importing import ParametersError, UnsupportedError, read_file, std_curves
from curvesmith.harness.verify import verify

VERIFIED, REPEATED, WRONG, UNSUPPORTED, FAILED = "verified", "repeated", "wrong parameters", "unsupported", "FAILED"


class Outcome(NamedTuple):
    """`curve` is "category/name". A repeated curve has the very parameters of the verified one in `detail`."""

    curve: str
    result: str
    detail: str = ""


def read_database(folder: Path) -> dict[str, Spec | Outcome]:
    """Each curve's spec, or why it has none."""
    files = sorted(folder.glob("*/curves.json"))
    if not files:
        raise CurvesmithError(f"{folder}: there is no CATEGORY/curves.json here.")
    found: dict[str, Spec | Outcome] = {}
    for file in files:
        for entry in std_curves.entries(read_file(file)):
            curve = f"{file.parent.name}/{entry['name']}"
            try:
                found[curve] = std_curves.draft(entry).finish().spec
            except CurvesmithError as error:
                result = {ParametersError: WRONG, UnsupportedError: UNSUPPORTED}.get(type(error), FAILED)
                found[curve] = Outcome(curve, result, str(error).partition("\n")[0])
    return found


def check(curve: str, spec: Spec, effort: float) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="curvesmith-") as scratch:
        try:
            report = verify(write_library(generate(spec), scratch), effort=effort)
        except Exception as error:  # a fault of the generator's on one curve must not hide the others
            return Outcome(curve, FAILED, f"{type(error).__name__}: {error}")
    return Outcome(curve, VERIFIED) if report.ok else Outcome(curve, FAILED, report.failures[0])


def sweep(folder: Path, effort: float = 0.1, verified: Collection[str] = ()) -> Iterator[Outcome]:
    """Refusals come first, then the curves from the smallest up. Those in `verified` are not checked again."""
    database = read_database(folder)
    yield from (outcome for outcome in database.values() if isinstance(outcome, Outcome))
    specs = {curve: spec for curve, spec in database.items() if isinstance(spec, Spec)}
    first: dict[Spec, Outcome] = {}
    for curve in sorted(specs, key=lambda curve: specs[curve].field.order):
        parameters = replace(specs[curve], name="", description="")
        if earlier := first.get(parameters):
            yield Outcome(curve, REPEATED if earlier.result == VERIFIED else FAILED, f"as {earlier.curve}")
        else:
            first[parameters] = Outcome(curve, VERIFIED) if curve in verified else check(curve, specs[curve], effort)
            yield first[parameters]
