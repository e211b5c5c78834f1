"""The command line in the unkind places where it really runs."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import nextpour

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")
NEXTPOUR = [sys.executable, "-m", "nextpour"]


@pytest.fixture(scope="module")
def ratings(tmp_path_factory):
    path = tmp_path_factory.mktemp("ratings") / "ratings.parquet"
    nextpour.synthesize(5_000).write_parquet(path)
    return path


@pytest.fixture(scope="module")
def model(ratings):
    path = ratings.with_name("site.model")
    nextpour.train(ratings, preset="quick").save(path)
    return path


def start(*arguments, **options):
    command = [*NEXTPOUR, *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def imported_by(cli_process, *arguments):
    done = cli_process(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_no_heavy_library(cli_process):
    assert not imported_by(cli_process, "--help") & {"numpy", "polars", "numba", "pydantic"}


def test_pick_never_waits_for_numba(cli_process, examples, model):
    pick = ["pick", examples / "taplist.txt", "--history", examples / "checkins.csv"]
    assert "numba" not in imported_by(cli_process, *pick)
    assert "numba" not in imported_by(cli_process, *pick, "--model", model)


def test_nor_does_a_list_for_one_drinker(cli_process, examples, model):
    for who in (["--likes", "stout"], ["--history", examples / "checkins.csv"]):
        assert "numba" not in imported_by(cli_process, "recommend", model, *who)


def test_output_piped_to_head_ends_quietly(ratings, model):
    with start("predict", model, ratings, "--json") as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == ""


def test_output_to_a_full_disk_gets_one_message(examples):
    with Path("/dev/full").open("w") as full:
        command = [*NEXTPOUR, "pick", examples / "taplist.txt", "--likes", "stout", "--json"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("fit.\nError: Cannot write the result: No space left on device.\n")


@pytest.mark.parametrize("name", ["m.model", "out.csv", "out.parquet", "out.json"])
def test_running_out_of_room_keeps_the_old_file(cli_process, ratings, model, name, tmp_path):
    import resource

    (tmp_path / name).write_text("old")
    train = ["train", ratings, "--algorithm", "mean"]
    done = cli_process(
        *(train if name == "m.model" else ["predict", model, ratings]),
        *("-o", tmp_path / name),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4_096, 4_096)),
    )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith(f"Error: Cannot write {tmp_path / name}")
    assert "Traceback" not in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_training_keeps_the_old_model(ratings, model, stop, tmp_path):
    (tmp_path / "m").write_text("old")
    with start(
        *("train", ratings, "-o", tmp_path / "m", "--set", "sweeps=10000"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(line.startswith("Training") for line in process.stderr)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_two_trainings_at_once_leave_one_whole_model(ratings, tmp_path):
    runs = [
        start("train", ratings, "-o", tmp_path / "m", "--algorithm", a) for a in ("mean", "offsets")
    ]
    for run in runs:
        run.communicate()
    assert [run.returncode for run in runs] == [0, 0]
    assert nextpour.load(tmp_path / "m").algorithm in ("mean", "offsets")
    assert len(list(tmp_path.iterdir())) == 1


def test_it_trains_with_nowhere_to_keep_compiled_code(cli_process, ratings, tmp_path):
    # Permissions do not bind root, so plain files stand where the folders would have to be made.
    package = tmp_path / "site" / "nextpour"
    shutil.copytree(
        Path(nextpour.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    bare = {"PYTHONPATH": str(package.parent), "HOME": os.devnull, "LC_ALL": "C"}
    done = cli_process("train", ratings, "-o", tmp_path / "m", "--algorithm", "offsets", env=bare)
    assert "Compiling for this machine" in done.stderr
    assert nextpour.load(tmp_path / "m").algorithm == "offsets"


def test_control_codes_in_a_message_do_not_reach_the_terminal(cli, model):
    done = cli("similar", model, "--user", "\x1b[2Jnobody")
    assert done.returncode == 1
    assert "nobody" in done.stderr
    assert "\x1b" not in done.stderr
