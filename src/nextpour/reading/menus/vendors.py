"""The JSON feeds of digital menu boards, as rows that the table reader understands."""

from collections.abc import Iterator
from typing import Any

from nextpour.reading.columns import key

Row = dict[str, Any]

# Where Taplist.io, TapHunter and feeds like them keep each field.
_FIELDS = {
    "name": ("beer_name", "beverage_name", "name", "full_name"),
    "brewery": ("brewery", "brewery_name", "producer", "brewer"),
    "style": ("style", "style_name", "beer_style", "type_name", "beverage_type"),
    "abv": ("abv", "abv_percent", "beer_abv"),
    "ibu": ("ibu", "ibus", "beer_ibu"),
    "description": ("description", "beer_description", "short_description"),
    "crowd_rating": ("untappd_rating", "rating_score", "rating"),
    "untappd_id": ("untappd_id", "bid"),
    "url": ("beer_url", "untappd_url"),
}
_FACTS = {*_FIELDS["brewery"], *_FIELDS["style"], *_FIELDS["abv"], "category_name", "price"}
_WRAPPED = ("beverage", "beer", "product")
_NOT_POURING = ("is_on_deck", "on_deck", "is_finished", "sold_out", "out_of_stock", "hidden")
_ON_DECK = "on deck"
_LISTS = {"ondeck": _ON_DECK, "ondecksection": _ON_DECK, "nonalcoholic": "soft drinks"}
_REPEATS = {"menu_sections": "menu"}  # Taplist.io gives the menu's sections again for the screen


def feed_rows(document: Any) -> list[Row]:
    """The drinks of a nested feed. There are none if `document` is one plain table."""
    found = list(_walk(document, ""))
    nested = any(wrapped for _, wrapped in found) or len({row["section"] for row, _ in found}) > 1
    return [row for row, _ in found] if nested else []


def _walk(node: Any, section: str) -> Iterator[tuple[Row, bool]]:
    """Each drink beneath `node`, and whether it lay in an object of its own, as in a tap's keg."""
    if isinstance(node, list):
        for item in node:
            yield from _walk(item, section)
    if not isinstance(node, dict):
        return
    if any(node.get(flag) is True for flag in _NOT_POURING) or node.get("mode") == "on-deck":
        section = _ON_DECK
    inner = next((node[name] for name in _WRAPPED if isinstance(node.get(name), dict)), None)
    if inner or (_first(node, _FIELDS["name"]) and _FACTS.intersection(node)):
        yield _row({**node, "name": None, **inner} if inner else node, section), bool(inner)
        return
    for name, value in node.items():
        if isinstance(value, list | dict) and _REPEATS.get(name) not in node:
            yield from _walk(value, _section_within(node, name, section))


def _section_within(node: Row, name: str, section: str) -> str:
    if section == _ON_DECK or key(name) in _LISTS:
        return _LISTS.get(key(name), section) if section != _ON_DECK else section
    if isinstance(node[name], dict):
        return section
    title = node.get("title") or node.get("name")
    return title if isinstance(title, str) and name in ("items", "beers", "drinks") else name


def _row(node: Row, section: str) -> Row:
    texts = node.get("descriptions")
    fields = {**texts, **node} if isinstance(texts, dict) else node
    row = {ours: _first(fields, theirs) for ours, theirs in _FIELDS.items()}
    given = {ours: value for ours, value in row.items() if value not in (None, "beer")}
    return given | {"section": section}


def _first(node: Row, names: tuple[str, ...]) -> Any:
    value = next((node[name] for name in names if node.get(name) not in (None, "")), None)
    return value.get("name") or value.get("style") if isinstance(value, dict) else value
