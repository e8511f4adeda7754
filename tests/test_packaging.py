"""A wheel holds every source file, and works from any folder."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ["cli", "generator", "harness", "specs", "templates"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A copy of the source, since setuptools litters the tree that it builds, and the wheel made from it."""
    source = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder)
    for file in [ROOT / "pyproject.toml", ROOT / "LICENSE", *ROOT.glob("README.md")]:
        shutil.copy(file, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    (wheel,) = source.glob("dist/*.whl")
    return source, zipfile.ZipFile(wheel)


def test_the_wheel_holds_every_source_file_and_no_other(built):
    source, wheel = built
    files = (file for folder in FOLDERS for file in (source / folder).rglob("*") if file.is_file())
    expected = {f"curvesmith/{file.relative_to(source)}" for file in files if file.suffix != ".pyc"}
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
    assert any(name.endswith("/LICENSE") and ".dist-info/" in name for name in wheel.namelist())


def test_the_wheel_works_without_the_source_tree(built, tmp_path):
    built[1].extractall(tmp_path / "site")
    # Without `site`, Python does not see the editable install.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")])
    script = "from curvesmith.generator import spec; print(spec.load('P-256').name, spec.__file__)"
    output = subprocess.check_output(
        [sys.executable, "-S", "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, text=True
    )
    assert output.startswith(f"p256 {tmp_path}")


def test_every_dependency_is_locked():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["dev"]
    locked = re.findall(r"^([\w-]+)==", (ROOT / "ci" / "requirements.txt").read_text().lower(), re.MULTILINE)
    assert {re.match(r"[\w-]+", requirement.lower())[0] for requirement in wanted} <= set(locked)
