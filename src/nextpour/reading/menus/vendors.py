"""The JSON feeds of digital menu boards, as rows that the table reader understands."""

from collections.abc import Iterator, Mapping
from typing import Any

from nextpour.reading.columns import key

Row = dict[str, Any]

# Where Taplist.io, TapHunter, Untappd for Business and their like keep each field.
_NAMES = {
    "name": ("beer_name", "beverage_name", "name", "full_name"),
    "style": ("style", "style_name", "beer_style", "type_name", "beverage_type"),
    "abv": ("abv", "abv_percent", "beer_abv"),
    "ibu": ("ibu", "ibus", "beer_ibu"),
    "description": ("description", "beer_description", "short_description"),
    "crowd_rating": ("rating", "rating_score", "untappd_rating"),
    "untappd_id": ("untappd_id", "bid"),
    "url": ("beer_url", "untappd_url"),
}
_DRINK_KEYS = ("beverage", "beer", "product")
_MAKER_KEYS = ("brewery", "producer", "brewery_name", "brewer")
_NOT_POURING = ("is_on_deck", "on_deck", "is_finished", "sold_out", "out_of_stock", "hidden")
_LISTS = {"ondeck": "on deck", "ondecksection": "on deck", "nonalcoholic": "soft drinks"}
_COPIES = {"menu_sections": "menu"}  # Taplist.io repeats the menu's sections for the screen


def feed_rows(document: Any) -> list[Row] | None:
    """The feed's drinks, or None if `document` is one plain table."""
    found = list(_walk(document, "", {}))
    nested = any(wrapped for _, wrapped in found) or len({row["section"] for row, _ in found}) > 1
    return [row for row, _ in found] if nested else None


def _walk(node: Any, section: str, around: Mapping[str, Any]) -> Iterator[tuple[Row, bool]]:
    """Each drink beneath `node`, and whether it lay in an object of its own, as in a tap's keg."""
    if isinstance(node, list):
        for item in node:
            yield from _walk(item, section, around)
    if not isinstance(node, dict):
        return
    if any(node.get(flag) is True for flag in _NOT_POURING) or node.get("mode") == "on-deck":
        section = "on deck"
    inner = next((node[name] for name in _DRINK_KEYS if isinstance(node.get(name), dict)), None)
    if inner is not None or _is_drink(node):
        yield _row({**node, "name": None, **inner} if inner else node, section), inner is not None
        return
    title = node.get("title") or node.get("name")
    for name, value in node.items():
        if isinstance(value, list | dict) and _COPIES.get(name) not in node:
            yield from _walk(value, _subsection(section, name, title, value), around)


def _is_drink(node: Row) -> bool:
    facts = (*_NAMES["style"], *_NAMES["abv"], *_MAKER_KEYS)
    return isinstance(_first(node, _NAMES["name"]), str) and any(name in node for name in facts)


def _subsection(section: str, name: str, title: Any, value: Any) -> str:
    if section == "on deck":
        return section
    if key(name) in _LISTS:
        return _LISTS[key(name)]
    if isinstance(value, dict):
        return section
    return (
        title
        if isinstance(title, str) and name in ("items", "beers", "drinks")
        else name.replace("_", " ")
    )


def _row(node: Row, section: str) -> Row:
    texts = node.get("descriptions")
    fields = {**texts, **node} if isinstance(texts, dict) else node
    row = {ours: _first(fields, theirs) for ours, theirs in _NAMES.items()}
    if row["style"] == "beer":
        row["style"] = None
    return {k: v for k, v in row.items() if v is not None} | {
        "brewery": _first(node, _MAKER_KEYS),
        "section": section,
    }


def _first(node: Row, names: tuple[str, ...]) -> Any:
    values = (node.get(name) for name in names)
    value = next((value for value in values if value not in (None, "")), None)
    return value.get("name") or value.get("style") if isinstance(value, dict) else value
