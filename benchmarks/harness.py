"""What the benchmarks share: the real data, timing, and printing."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

NEXTPOUR = [sys.executable, "-m", "nextpour"]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def _from_environment(name: str, what: str) -> Path:
    if not os.environ.get(name):
        print(f"Skipped: set {name} to {what}.", file=sys.stderr)
        raise SystemExit(0)
    return Path(os.environ[name]).absolute()


def real_data() -> Path:
    return _from_environment("NEXTPOUR_DATA", "the folder of real data")


def peer_python() -> Path:
    return _from_environment("NEXTPOUR_PEERS", "a Python with benchmarks/peers/requirements.txt")


def best_of(repeats: int, work: Callable[[], object]) -> float:
    """The seconds that `work` takes, at best."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


# A child inherits its parent's peak memory, so a small go-between starts the command.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[2:])
seconds = time.perf_counter() - started
with open(sys.argv[1], "w") as file:
    print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=file)
sys.exit(status)
"""


def run_process(command: Sequence[object], repeats: int = 1, **environment: str) -> Run:
    """The wall time and peak memory of a whole process, from its quickest run."""
    runs = []
    for _ in range(repeats):
        with tempfile.NamedTemporaryFile("r") as figures:
            words = [sys.executable, "-S", "-c", _MEASURE, figures.name, *map(str, command)]
            done = subprocess.run(
                words, capture_output=True, text=True, env=os.environ | environment
            )
            if done.returncode:
                raise SystemExit(f"{' '.join(words[5:])} failed:\n{done.stderr[-2000:]}")
            seconds, peak = map(float, figures.read().split())
        runs.append(
            Run(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), done.stdout)
        )
    return min(runs, key=lambda run: run.seconds)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
