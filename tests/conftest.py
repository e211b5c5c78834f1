import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real ratings, histories and menus, which cannot ship with the project."""
    folder = os.environ.get("NEXTPOUR_DATA")
    if not folder:
        pytest.skip("needs the real data: set NEXTPOUR_DATA to its folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture
def cli(capsys):
    """Run the command line in this process, and return its status and output."""
    from nextpour.cli.main import run

    def call(*arguments):
        words = [str(argument) for argument in arguments]
        capsys.readouterr()
        status = run(words)
        return subprocess.CompletedProcess(words, status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def cli_process():
    """Run the command line in a process of its own."""

    def call(*arguments, **options):
        command = [sys.executable, "-m", "nextpour", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)

    return call
