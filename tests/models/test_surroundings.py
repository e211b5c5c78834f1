"""Training connects to nothing, starts nothing, and writes only its model and compiled kernels."""

import subprocess
import sys
from pathlib import Path

SCRIPT = """
import os, sys
import nextpour
from nextpour.models.registry import ALGORITHMS

ratings = nextpour.synthesize(400)

def watch(event, given):
    if event.startswith("socket.") or event == "subprocess.Popen":
        raise SystemExit(f"{event} {given}")
    if event == "open" and given[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(given[0], int):
        print(os.path.abspath(given[0]))

sys.addaudithook(watch)
for algorithm in ALGORITHMS:
    nextpour.train(ratings, algorithm).save("site.model")
assert "unittest.mock" not in sys.modules
"""


def test_training_keeps_to_its_own_folders(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    output = subprocess.check_output([sys.executable, "-B", "-c", SCRIPT], cwd=tmp_path, text=True)
    written = [Path(line) for line in output.splitlines() if "__pycache__" not in line]
    assert written
    assert all(path.is_relative_to(tmp_path) for path in written)
    assert [path.name for path in tmp_path.iterdir()] == ["site.model"]
