"""Show what the generator chooses for a spec and why, or one kernel in detail."""

import argparse

from curvesmith.cli.options import SPEC_HELP, add_shared_options, chosen_profile, load_spec
from curvesmith.cli.output import DONE, progress_bar, say


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", metavar="SPEC", help=SPEC_HELP)
    parser.add_argument("kernel", nargs="?", metavar="KERNEL", help="one of the kernels that the summary lists")
    add_shared_options(parser)


def run(arguments: argparse.Namespace) -> int:
    profile = chosen_profile(arguments)
    spec = load_spec(arguments.spec, arguments, profile)

    from curvesmith.generator.explain import explain

    with progress_bar() as show:
        show(f"compiling {spec.name}", None)
        text = explain(spec, profile, arguments.kernel)
    say(text.rstrip("\n"))
    return DONE
