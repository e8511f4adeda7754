"""Runs the outside tools that the vendoring and import tests need."""

import os
import shutil
import subprocess

import pytest

# A parent make passes its own options and variables down through these.
_MAKE_VARIABLES = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "BACKEND", "BUILD")


def absent(what):
    """Skips the test, except in CI, where `ci/setup --all` has installed everything."""
    (pytest.fail if os.environ.get("CURVESMITH_ALL_TOOLS") else pytest.skip)(f"{what} is not installed")


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            absent(tool)


def run(*command, status=0, env=None, **options):
    """What the command printed, on either stream."""
    need(str(command[0]))
    environment = {key: value for key, value in os.environ.items() if key not in _MAKE_VARIABLES} | (env or {})
    result = subprocess.run(
        list(map(str, command)),
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=900,
        **options,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def make(folder, build_dir, *targets, env=None, **variables):
    settings = [f"{key}={value}" for key, value in variables.items()]
    return run("make", "--silent", "-C", folder.path, f"BUILD={build_dir}", *settings, *targets, env=env)
