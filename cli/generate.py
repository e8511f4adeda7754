"""Write a self-contained C and assembly library for each spec."""

import argparse
from pathlib import Path

from curvesmith.cli import check
from curvesmith.cli.options import (
    SPEC_HELP,
    add_shared_options,
    chosen_options,
    chosen_profile,
    load_spec,
    require_writable,
)
from curvesmith.cli.output import DONE, progress_bar, say
from curvesmith.generator.errors import CurvesmithError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("specs", nargs="+", metavar="SPEC", help=SPEC_HELP)
    parser.add_argument(
        "-o", "--output", type=Path, default="generated", metavar="DIR", help="write DIR/NAME/ (default: generated)"
    )
    parser.add_argument(
        "--bindings",
        action="extend",
        type=lambda text: text.lower().split(","),
        metavar="go,python,rust",
        help="also make the folder a package for these languages; --syntax is then gas by default",
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing, but exit with 1 if DIR/NAME is stale; SPEC may be the folder itself. "
        "Options that are not given are those recorded in the folder",
    )
    add_shared_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.check:
        return check.run(arguments)
    profile, options = chosen_profile(arguments), chosen_options(arguments)
    specs = [load_spec(source, arguments, profile) for source in dict.fromkeys(arguments.specs)]
    names = [spec.name for spec in specs]
    for name in names:
        if names.count(name) > 1:
            raise CurvesmithError(f"two specs are named {name}, and would be written to one folder. Rename one.")
        require_writable(arguments.output / name, "-o")

    from curvesmith.generator.pipeline import generate
    from curvesmith.harness.folder import write_library

    libraries = []
    with progress_bar() as show:  # all are generated before any is written, so that a failure changes nothing
        for index, spec in enumerate(specs):
            show(f"generating {spec.name}", index / len(specs) if len(specs) > 1 else None)
            libraries.append(generate(spec, profile, options))
    for library in libraries:
        write_library(library, arguments.output)
        say(f"{arguments.output / library.name}: {len(library.files)} files for the {profile.name} profile")
    return DONE
