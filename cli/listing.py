"""List the bundled specs and CPU profiles."""

import argparse

from curvesmith.cli.output import DONE, say, table


def configure(parser: argparse.ArgumentParser) -> None:
    """There are no options."""


def run(arguments: argparse.Namespace) -> int:
    from curvesmith.generator.profiles import bundled_profiles
    from curvesmith.generator.spec import bundled

    table(["spec", "description"], [list(bundled().items())], left=2)
    say()
    table(["--cpu", "description"], [[(name, cpu.description) for name, cpu in bundled_profiles().items()]], left=2)
    return DONE
