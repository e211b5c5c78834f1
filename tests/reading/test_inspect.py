import json

import pytest

import nextpour


@pytest.mark.parametrize(
    ("content", "kind", "facts"),
    [
        ("user,beer,rating\na,x,8\nb,x,6\n", "ratings", {"users": 2, "beers": 1, "scale": 10}),
        ("user,beer\na,x\n", "pairs", {"rows": 1}),
        ("Beer,Score\nOld Tom,4\nOld Tom,\n", "history", {"beers": 1, "ratings": 1, "unrated": 1}),
        ("name,style\nOld Tom,Zzyzx\n", "menu", {"drinks": 1, "unknown_styles": ["Zzyzx"]}),
        ("Hill Brewing Night Stout 8%\nDale Brewing Day IPA 6%\n", "menu", {"drinks": 2}),
    ],
)
def test_each_kind_is_told_and_counted(cli, saved, content, kind, facts):
    done = cli("inspect", saved(content), "--json")
    assert json.loads(done.stdout).items() >= (facts | {"kind": kind}).items()
    assert kind in cli("inspect", saved(content)).stdout


def test_a_model(cli, tmp_path):
    nextpour.train(nextpour.synthesize(200), "mean").save(tmp_path / "m")
    assert nextpour.inspect(tmp_path / "m").facts["ratings"] == 200
    assert "mean" in cli("inspect", tmp_path / "m").stdout


def test_it_shows_columns_and_what_was_left_out_as_inert_text(cli, saved):
    path = saved("who,beer,mark,[red]\x1b[2J\na,x,4,\nb,x,3,\nb,y,45,\n")
    done = cli("inspect", path, "--column", "user=who", "--column", "rating=mark")
    assert "rating = mark" in done.stdout and "[red]" in done.stdout
    assert "1 row: rating outside 0 to 5, such as 45" in done.stdout
    assert "\x1b" not in done.stdout


def test_the_kind_can_be_given(cli, saved):
    path = saved("id,name\n1,Old Tom\n")
    assert nextpour.inspect(path, kind="beers").report.columns == {"beer": "id", "name": "name"}
    done = cli("inspect", path, "--kind", "history")
    assert done.returncode == 1 and "no rating column" in done.stderr


@pytest.mark.parametrize(
    ("folder", "kind"), [("exports", "history"), ("menus", "menu"), ("dumps", "ratings")]
)
def test_real_files(real_data, folder, kind):
    assert {nextpour.inspect(path).kind for path in (real_data / folder).iterdir()} == {kind}
