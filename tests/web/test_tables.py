"""Friends at one table."""

import re

import pytest

from tests.web.conftest import text_of


@pytest.fixture
def invitation(drinker):
    page = drinker.press(drinker.get("/table"), "Start a table", name="Ann")
    assert "Waiting for friends" in page.text
    return re.search(r'readonly value="([^"]+)"', page.text)[1]


def joined(drinker, invitation, name):
    friend = drinker.another()
    friend.press(friend.get(invitation), "Join the table", name=name)
    return friend


def shared(who):
    page = who.get("/table").text
    return dict(zip(re.findall("<h2>([^<]*)", page), re.findall("<b>([^<]*)", page), strict=True))


def test_friends_see_the_same_drinks_each_with_their_own_figure_alone(drinker, invitation):
    friend = joined(drinker, invitation, "Bo")
    friend.upload(
        b"name,brewery,style,rating\nNight Shift,Harbour Brewing,Imperial Stout,1\n"
        b"Secret Sour,Elm,Gose,4.5\nDawn,Elm,Pilsner,4.5\n"
    )
    friend.post("/table/list")
    assert list(shared(drinker)) == list(shared(friend))
    assert "Night Shift" not in shared(drinker)
    for who in (drinker, friend):
        own = who.picks()
        assert {name: float(figure) for name, figure in shared(who).items()}.items() <= own.items()
        text = text_of(who.get("/table"))
        assert "Ann, Bo" in text
        assert set(re.findall(r"\d\.\d\d\b", text)) == set(shared(who).values())
        assert not re.search("Secret Sour|Bière|seat ", text)


def test_one_friends_diet_holds_for_the_table(drinker, invitation):
    friend = joined(drinker, invitation, "Bo")
    friend.post("/tonight", data={"avoid": "stout"})
    assert set(shared(drinker)) == {"First Light", "Pucker Up", "Green Room"}


def test_a_table_seats_eight_and_closes_with_its_host(drinker, invitation):
    friends = [joined(drinker, invitation, f"Friend {n}") for n in range(7)]
    late = drinker.another()
    assert "table is full" in late.press(late.get(invitation), "Join the table", name="Di").text
    friends[0].post("/table/leave")
    assert "Friend 0" not in drinker.get("/table").text
    drinker.press(drinker.get("/table"), "Close the table")
    assert "Ann" not in friends[1].get("/table").text
    assert "has closed" in late.get(invitation).text


def test_an_invitation_that_is_shared_to_the_app_is_opened_and_not_fetched(drinker, invitation):
    friend = drinker.another()
    friend.post("/styles")
    assert "Join Ann" in friend.post("/shared", data={"text": invitation}).text
