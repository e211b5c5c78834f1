"""An upgrade never runs a kernel that was compiled from older code."""

import os
import subprocess
import sys

KERNELS = """
from nextpour.jit import kernel
from app import settings
from app.helpers import step
from app.settings import LOW

@kernel
def total():
    return LOW + settings.HIGH + step()
"""
HELPERS = "from nextpour.jit import kernel\n\n@kernel\ndef step():\n    return {}\n"
RUN = "from app.kernels import total; print(total(), sum(total.stats.cache_hits.values()))"


def test_the_cache_is_used_until_something_in_another_file_changes(tmp_path):
    (app := tmp_path / "app").mkdir()
    (app / "kernels.py").write_text(KERNELS)

    def run(**files):
        for name, text in files.items():
            (app / f"{name}.py").write_text(text)
        command = [sys.executable, "-B", "-c", RUN]
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(command, cwd=tmp_path, env=settings, text=True).split()

    assert run(settings="LOW, HIGH = 1, 10", helpers=HELPERS.format(100)) == ["111", "0"]
    assert run() == ["111", "1"]
    assert run(settings="LOW, HIGH = 2, 10") == ["112", "0"]
    assert run(settings="LOW, HIGH = 2, 20") == ["122", "0"]
    assert run(helpers=HELPERS.format(200)) == ["222", "0"]
