"""The wheel, built from a copy of the source and run from an empty folder."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.studio import manifest

pytestmark = pytest.mark.xdist_group("packaging")

MAPPED = ("flows", "prompts", "schemas", "tasks")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    if not (uv := os.environ.get("UV") or shutil.which("uv")):
        if os.environ.get("CI"):
            pytest.fail("CI needs uv")
        pytest.skip("building the wheel needs uv")
    source = tmp_path_factory.mktemp("source")
    for name in ("incubator", *MAPPED):
        shutil.copytree(
            ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE", "prefect.yaml"):
        shutil.copy(ROOT / name, source)
    subprocess.run([uv, "build", "--quiet", "--wheel"], cwd=source, check=True)
    return next(source.glob("dist/*.whl"))


def test_the_wheel_holds_every_source_file_under_one_package(wheel):
    def files(folder):
        return [path for path in (ROOT / folder).rglob("*") if path.is_file() and path.suffix != ".pyc"]

    expected = {path.relative_to(ROOT).as_posix() for path in files("incubator")}
    expected |= {f"incubator/{path.relative_to(ROOT).as_posix()}" for name in MAPPED for path in files(name)}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_no_pattern_repeats_a_group_possessively(wheel):
    """Before 3.11.5, as in Debian 12, Python matches those wrongly. An atomic group does the same job."""
    with zipfile.ZipFile(wheel) as archive:
        sources = {name: archive.read(name).decode() for name in archive.namelist() if name.endswith(".py")}
    assert [name for name, text in sources.items() if re.search(r"\)([*+?]|\{+[\d,]+\}+)\+", text)] == []


def test_the_wheel_runs_beside_a_users_own_modules(wheel, tmp_path):
    installed, work = tmp_path / "installed", tmp_path / "work"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(installed)
    work.mkdir()
    for name in MAPPED:
        (work / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")
    # -S leaves out the checkout, which is installed through a hook in site-packages.
    command = [sys.executable, "-S", "-m", "incubator", "run", "--use-mock", "--max-iterations", "1"]
    path = os.pathsep.join([str(installed), sysconfig.get_path("purelib")])
    done = subprocess.run(
        command, cwd=work, env={**os.environ, "PYTHONPATH": path}, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    folder = Path(done.stdout.splitlines()[-1])
    assert manifest(folder)["status"] == "complete"
    assert (folder / "report.html").is_file()
