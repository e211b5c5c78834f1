"""No command connects anywhere unasked, or writes outside its own folders.

One process runs them all, in an empty home. Python's audit hook refuses its connections. Compiled
libraries go round that hook, so where strace is installed it refuses and records theirs too.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure

import nextpour
from benchmarks.harness import NEXTPOUR
from nextpour.models.registry import ALGORITHMS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's folders")

DRINKS = ["Sun Dog - Hazy IPA - 6.8%", "Night Ferry - Oatmeal Stout - 6.1%"]
# Addresses in a saved page must not be fetched.
PAGE = """<html><head><link rel="stylesheet" href="{bar}/a.css">
<script src="{bar}/a.js"></script></head>
<body><img src="{bar}/a.png"><ul><li>{}</li><li>{}</li></ul></body></html>"""
# Each command, and what it must print or write to show that it did its work.
COMMANDS = {
    **{
        f"train {name}": (f"train ratings.csv -o {name}.model --algorithm {name}", f"{name}.model")
        for name in ALGORITHMS
    },
    "pick from text": ("pick menu.txt --history checkins.csv", "Night Ferry"),
    "pick from a page": ("pick menu.html --likes stout", "Night Ferry"),
    "pick from a PDF": ("pick menu.pdf --likes stout", "Night Ferry"),
    "pick from a photo": ("pick menu.png --likes stout", "Night Ferry"),
    "share": ("share menu.txt --history checkins.csv --person Sam=stout", "Night Ferry"),
    "plan": ("plan menu.txt --history checkins.csv --drinks 2", "Night Ferry"),
    "taste": ("taste checkins.csv -o taste.html", "taste.html"),
    "inspect": ("inspect ratings.csv", "rating"),
    "synthesize": ("synthesize 100 -o invented.csv", "invented.csv"),
    "predict": ("predict bayes.model ratings.csv -o predicted.parquet", "predicted.parquet"),
    "recommend": ("recommend bayes.model --user synthetic-user-1", "Synthetic Beer"),
    "similar": ("similar bayes.model --beer synthetic-beer-1", "Synthetic Beer"),
    "stock": ("stock bayes.model", "Synthetic"),
    "evaluate": ("evaluate ratings.csv --algorithm offsets", "offsets"),
    "tune": ("tune ratings.csv --algorithm offsets --grid user_damping=2,9", "user_damping"),
    "flavours": ("flavours ratings.csv --map families.png", "families.png"),
    "report": ("report ratings.csv -o report.html", "report.html"),
    # Several workers reach their parent by Unix sockets, which would be refused too.
    "serve": ("serve --model bayes.model --port 0 --workers 1", "started"),
    "backup": ("backup copy.db", "copy.db"),
}
if not find_spec("rapidocr"):
    del COMMANDS["pick from a photo"]
SENDING = "connect,sendto,sendmsg,sendmmsg"
STRACE = ["strace", "-f", "-qq", "-y", "--seccomp-bpf", f"--inject={SENDING}:error=ENETUNREACH"]
STRACE += [f"--trace={SENDING},?open,?creat,openat,?mkdir,mkdirat"]


@pytest.fixture(scope="module")
def bar():
    """The only address that any command is shown: a port of the test's own."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture(scope="module")
def root(tmp_path_factory, examples, bar):
    root = tmp_path_factory.mktemp("privacy").resolve()
    for name in ("home", "temporary", "work"):
        (root / name).mkdir()
    work = root / "work"
    shutil.copy(examples / "checkins.csv", work)
    nextpour.synthesize(400, users=20, beers=30, text=True).write_csv(work / "ratings.csv")
    (work / "menu.txt").write_text("\n".join(DRINKS))
    (work / "menu.html").write_text(PAGE.format(*DRINKS, bar=bar))
    figure = Figure(figsize=(7, 6))
    figure.text(0.05, 0.7, "\n\n".join(DRINKS), size=20)
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(work / "menu.pdf")
    figure.savefig(work / "menu.png")
    return root


@pytest.fixture(scope="module")
def results(root, bar):
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    folders = {"HOME": str(root / "home"), "TMPDIR": str(root / "temporary")}
    asked = {"asked to fetch": f"pick {bar}/menu"}
    lines = json.dumps({name: line for name, (line, _) in COMMANDS.items()} | asked)
    command = [sys.executable, "-B", Path(__file__).with_name("watched.py"), lines]
    if (
        shutil.which("strace")
        and not subprocess.run([*STRACE, "-o", os.devnull, "true"]).returncode
    ):
        command = [*STRACE, "-o", root / "calls", *command]
    environment = kept | folders | {"ORT_DISABLE_TELEMETRY": "1"}
    done = subprocess.run(
        command, cwd=root / "work", env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def strays(paths, root):
    """Those paths that are in no folder that docs/files.md lists, nor on the way to one."""
    own = ["work", "temporary", "home/.local/share/nextpour"]
    own += ["home/.cache/matplotlib", "home/.config/matplotlib"]
    folders = [root / name for name in own] + [Path(os.devnull), Path("/dev/shm")]
    package = Path(nextpour.__file__).resolve().parent
    return {
        path
        for path in map(Path, paths)
        if not any(path.is_relative_to(f) or f.is_relative_to(path) for f in folders)
        and not (path.is_relative_to(package) and "__pycache__" in path.parts)
    }


def test_every_command_is_watched():
    from nextpour.cli.main import COMMANDS as ALL

    assert {line.split()[0] for line, _ in COMMANDS.values()} == {*ALL}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_to_itself(results, root, name):
    result, proof = results[name], COMMANDS[name][1]
    assert result["status"] == 0
    assert str(root / "work" / proof) in result["written"] or proof in result["output"]
    assert result["reached"] == []
    assert strays(result["written"], root) == set()


def test_a_connection_that_is_asked_for_is_seen(results):
    assert results["asked to fetch"]["reached"]


@pytest.mark.parametrize("name", ALGORITHMS)
def test_training_starts_no_program_and_patches_nothing(results, name):
    started = results[f"train {name}"]["started"]
    assert [line for line in started if "fc-list" not in line] == []  # Matplotlib's, for its fonts
    assert not results[f"train {name}"]["mocks"]


def test_a_pick_writes_nothing(results):
    assert not [
        path
        for name in COMMANDS
        if name.split()[0] in ("pick", "share", "plan")
        for path in results[name]["written"]
    ]


@pytest.mark.skipif("pick from a photo" not in COMMANDS, reason="needs the photo extra")
def test_telemetry_is_switched_off_before_onnx_runtime_loads(results):
    assert results["pick from a photo"]["telemetry off in time"]


def test_nothing_is_left_behind(results, root):
    assert strays(root.glob("home/**/*"), root) == set()
    assert list(root.glob("temporary/*")) == []


def test_compiled_libraries_keep_to_themselves_too(results, root):
    if not (root / "calls").exists():
        pytest.skip("needs strace")
    calls = (root / "calls").read_text().splitlines()
    assert [call for call in calls if "AF_INET" in call] == []
    calls = [call for call in calls if "EEXIST" not in call]
    writing = (call for call in calls if re.search(r"O_WRONLY|O_RDWR|\b(creat|mkdir\w*)\(", call))
    # A call names its path, after the folder that a relative one starts from.
    found = (re.search(r'\((?:\w+<([^>]*)>, )?"([^"]*)"', call) for call in writing)
    paths = {Path(folder or root / "work", path) for folder, path in (m.groups() for m in found)}
    assert root / "home/.local/share/nextpour/nextpour.db-wal" in paths  # only SQLite opens it
    assert strays(paths, root) == set()


def test_several_workers_reach_only_their_parent(results, root, tmp_path):
    if not (root / "calls").exists():
        pytest.skip("needs strace")
    command = ["strace", "-f", "-qq", "--seccomp-bpf", "--trace=connect", "-o", tmp_path / "calls"]
    command += [*NEXTPOUR, "serve", "--port", "0", "--workers", "2", "--db", tmp_path / "db"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
        started = any("Open http" in line for line in tracer.stderr)
        for server in psutil.Process(tracer.pid).children():
            server.terminate()
    calls = (tmp_path / "calls").read_text()
    assert started
    assert "AF_UNIX" in calls
    assert "AF_INET" not in calls
