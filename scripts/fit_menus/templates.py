"""How a generated menu writes one record: its fields, their order and what joins them."""

import random
import re
from itertools import pairwise
from typing import NamedTuple

from nextpour.reading.menus.figures import US_OUNCE
from nextpour.reading.menus.roles import Role
from scripts.fit_menus.items import PHRASES, Item, Maker

CELL, INLINE = "\t", "\v"  # joints that start a new piece
_ROLES = {
    "name": Role.NAME,
    "brewery": Role.BREWERY,
    "style": Role.STYLE,
    "description": Role.DESCRIPTION,
}
_FIGURES = ("abv", "ibu", "price", "size", "crowd", "tap")
# How often a field is shown, and where it tends to stand: its mean place, and the spread of that.
_FIELDS = {
    "tap": (0.13, -3, 0.1), "badge": (0.17, 1, 2.5), "brewery": (0.5, 0.2, 0.8),
    "style": (0.55, 1.1, 0.65), "abv": (0.6, 1.7, 1.0), "ibu": (0.17, 2.2, 0.6),
    "place": (0.2, 1.8, 0.7), "crowd": (0.06, 2.6, 0.7),
    "size": (0.18, 2.8, 1.0), "price": (0.65, 3.3, 1.6), "description": (0.33, 3, 0.9),
    "recipe": (0.06, 3.8, 0.8), "button": (0.07, 5, 1),
}  # fmt: skip
_SEPARATORS = [
    " - ",
    " - ",
    " – ",
    " | ",
    " | ",
    " · ",
    " • ",
    ", ",
    ", ",
    " / ",
    "/",
    CELL,
    CELL,
    " ..... ",
    " — ",
    "; ",
]
_ABV = [
    "{}%",
    "{}%",
    "{}%",
    "{}% ABV",
    "{}% ABV",
    "ABV {}%",
    "ABV: {}%",
    "{} abv",
    "{} %",
    "({}%)",
    "{}",
    "alc. {}% vol",
    "ABV\t{}%",
]
_PRICES = [
    "${:.0f}",
    "${:.2f}",
    "${:.2f}",
    "£{:.2f}",
    "€ {:.2f}",
    "{:.2f} €",
    "{:.2f}",
    "{:.2f}",
    "{:.0f}",
    "{:.0f}",
    "{:.1f}",
    "{:.0f}9 kr",
    "{:.0f}5,-",
    "{:.0f}00円",
]
# Records as the usual services for bars' menus set them. "~" is where two elements meet.
_WIDGETS = [
    "tap. name~style\nabv~ibu~brewery~place\ndescription\nbutton\nprice",
    "name~style\nabv\nibu\nbrewery\nplace\ncrowd\ndescription\nbutton\nprice",
    "tap. name~style\nabv • ibu • brewery • crowd\nprice",
    "tap\nname\nstyle\nabv~ibu\nbrewery~place\ndescription\nprice",
    "brewery~name\nstyle\nabv~ibu~place\nprice",
    "tap\nbrewery\nname\nstyle - abv\nplace\nprice",
    "name\nstyle · abv · place\ndescription\nprice",
    "name\nbrewery\nstyle | abv | ibu\ndescription\nprice",
    "price\nname\nstyle, abv\ndescription",
    "name\nprice\nstyle / abv / place\nbutton",
    "tap. name\nstyle\nabv • ibu • brewery • place\ncrowd\nprice",
    "badge\nname\nstyle\ndescription\nabv",
    "brewery~abv\nname\nprice",
    "name\ndescription\nrecipe\nabv\nibu\nbadge",
    "name\nbrewery, place\nabv\ndescription",
]


class Part(NamedTuple):
    joint: str
    text: str
    role: Role
    field: str
    kind: str = "none"


class Template:
    """How one menu writes its records."""

    def __init__(self, rng: random.Random, form: str, one_line: bool) -> None:
        self.rng = rng
        sparse = rng.choice([0.1, 0.3, 0.6, 1, 1, 1.4])
        places = {
            name: rng.gauss(mean, spread)
            for name, (share, mean, spread) in _FIELDS.items()
            if rng.random()
            < share
            * (max(sparse, 0.7) if name in ("price", "abv") else sparse)
            * (0.5 if one_line and name in ("description", "price") else 1)
            * (name not in ("recipe", "button") or not one_line)
        }
        separator = rng.choice(_SEPARATORS + [CELL] * 8 * (form in ("page", "html")))
        if one_line and "brewery" in places and rng.random() < 0.6:
            # People put the brewery first before a dash, and second after a bar or a comma.
            places["brewery"] = -0.3 if separator.strip() in ("-", "–", "—", "") else 0.3
        if "place" in places and "brewery" in places and rng.random() < 0.7:
            places["place"] = max(places["brewery"], 0) + 0.01
        if "ibu" in places and "abv" in places:
            places["ibu"] = places["abv"] + 0.01
        self.fields = sorted(places := places | {"name": 0}, key=places.__getitem__)
        self.brewery_in_name = "brewery" not in places and rng.random() < 0.6
        self.style_in_name = "style" not in places and rng.random() < 0.3
        if one_line and rng.random() < 0.08:  # a site's fields, typed one after the other
            self.fields, self.brewery_in_name, self.style_in_name = ["name", "abv"], True, True
        elif one_line and rng.random() < 0.12:
            self.fields = ["name"]
        self.abv, self.price = rng.choice(_ABV), rng.choice(_PRICES)
        self.decimal_comma = rng.random() < 0.2
        self.pours = rng.choice([1, 1, 1, 1, 2, 2, 3, 4])
        self.pour_form = rng.choice(
            ["{price}", "{size} {price}", "{size} {price}", "{price} ({size})", "{named} {price}"]
        )
        self.pour_joint = rng.choice([" / ", CELL, " ", "\n", "\n"][: 3 if one_line else 5])
        self.metric = rng.choice(["oz", "oz", "ml", "cl", "l"])
        self.labelled = rng.choice(
            [()] * 25
            + [
                ("name", "brewery", "style", "description", "price"),
                ("brewery", "style", "description"),
            ]
        )
        self.missing = rng.choice([0, 0, 0, 0.05, 0.05, 0.2, 0.35])
        self.badge = rng.choice(PHRASES["badge"])
        self.ibu = rng.choice(["IBU: {}", "{} IBU", "{} IBU", "IBU {}", "{}"])
        self.crowd = rng.choice(["★{}", "({})", "Rating: {}"])
        self.recipe = rng.choice(["Hops: {}", "Pairs with\n{}", "{}", "Malt: Pilsner\nHops: {}"])
        self.badged = rng.choice([0.15, 0.5, 1])
        self.button = rng.choice(PHRASES["button"]).replace(": ", ":\n")
        if not one_line and rng.random() < 0.14:
            self._follow(rng.choice(_WIDGETS), form)
            return
        breaks = 0 if one_line else rng.choice([0, 0, 0.25, 0.5, 0.75, 1])
        if form == "text" and one_line and rng.random() < 0.02:
            self.joints = dict.fromkeys(self.fields, "")  # a table whose tabs were lost
            return
        self.joints = {}
        for before, after in pairwise(self.fields):
            joint = self._joint(before, after, separator, breaks, form, one_line)
            closed = self.joints.get(before) == " (" and joint != "\n" and rng.random() < 0.7
            self.joints[after] = " " if closed else joint

    def _follow(self, layout: str, form: str) -> None:
        """Take the fields and joints of one of _WIDGETS."""
        words = ["\n", *re.split(r"(\W+)", layout)]
        inline = INLINE if form == "html" else " "
        pairs = [
            (name, joint.replace("~", inline))
            for joint, name in zip(words[::2], words[1::2], strict=True)
        ]
        kept = [
            pair for pair in pairs if pair[0] in ("name", "style", "abv") or self.rng.random() < 0.8
        ]
        self.fields, self.joints = [name for name, _ in kept], dict(kept)
        self.brewery_in_name = "brewery" not in self.fields
        self.style_in_name, self.abv = False, self.rng.choice(["{}% ABV", "{}% ABV", "{}%"])
        self.price, self.labelled = (
            self.rng.choice(["${:.2f}", "$ {:.2f}", "£{:.2f}", "{:.2f}"]),
            (),
        )

    def _joint(
        self, before: str, after: str, separator: str, breaks: float, form: str, one_line: bool
    ) -> str:
        rng = self.rng
        is_long = not {"description", "recipe", "button"}.isdisjoint((before, after))
        if rng.random() < (
            0.85 if is_long and not one_line else breaks * (0.5 if before == "tap" else 1)
        ):
            return "\n"
        if before == "tap":
            return rng.choice([". ", ". ", ") ", CELL, " - "])
        if form == "html" and rng.random() < 0.4:
            return INLINE
        if after in _FIGURES and rng.random() < 0.55:
            return rng.choice([" ", " ", " ", CELL, "" if after != "abv" else " "])
        if before in _FIGURES and rng.random() < 0.4:
            return " "
        if after in ("style", "brewery", "place", "badge", "description") and rng.random() < 0.17:
            return " ("
        if (before, after) == ("name", "brewery") and rng.random() < 0.12:
            return " by "
        if (before == "brewery" or after == "description") and rng.random() < 0.2:
            return ": "
        return (
            ", "
            if after == "place" and rng.random() < 0.4
            else rng.choice([separator] * 6 + _SEPARATORS[:9:2])
        )

    def parts(self, item: Item, number: int, maker: Maker) -> list[Part]:
        parts: list[Part] = []
        named = False
        for name in self.fields:
            text = self._text(name, item, number, maker)
            if not text or (name != "name" and self.rng.random() < self.missing):
                if self.joints.get(name) == "\n" and parts:
                    parts.append(Part("\n", "", Role.DETAIL, name))
                continue
            role = _ROLES.get(name, Role.DETAIL)
            if name != "name" and not named:
                role = Role(min(role, Role.DETAIL) + Role.BREWERY_AHEAD - Role.BREWERY)
            named |= name == "name"
            joint = self.joints.get(name, "") if parts else "\n"
            if name in self.labelled:
                text = f"{name.title()}: {text}"
            parts.append(Part(joint, text + ")" * (joint == " ("), role, name, item.kind))
        return parts

    def _text(self, name: str, item: Item, number: int, maker: Maker) -> str:
        rng, is_drink = self.rng, item.kind == "drink"
        match name:
            case "name":
                words = [
                    item.brewery * self.brewery_in_name,
                    item.name,
                    item.style * self.style_in_name,
                ]
                return " ".join(filter(None, words)) if is_drink else item.name
            case "brewery" | "style" | "description":
                return str(getattr(item, name))
            case "place":
                return item.place * (item.kind in ("drink", "wine"))
            case "abv" if item.abv and (is_drink or item.name < "F"):
                return self._decimal(
                    self.abv.format(f"{item.abv:g}" if "%" in self.abv else item.abv)
                )
            case "price":
                return self.prices(item)
            case "size" if item.sizes:
                return self._size(item.sizes[0])
            case "badge" if rng.random() < self.badged:
                return maker.filled(self.badge)
            case "button":
                return self.button
        return self._beers_text(name, number, maker) if is_drink else ""

    def _beers_text(self, name: str, number: int, maker: Maker) -> str:
        hops = ", ".join(maker.listed("recipe") for _ in range(self.rng.randint(1, 4)))
        texts = {
            "tap": str(number),
            "ibu": self.ibu.format(
                self.rng.choice([*range(8, 90, 9), *["N/A"] * 3 * ("U" in self.ibu)])
            ),
            "crowd": self.crowd.format(self.rng.randint(320, 440) / 100),
            "recipe": self.recipe.format(hops),
        }
        return texts.get(name, "")

    def prices(self, item: Item) -> str:
        pours = []
        for at, size in enumerate(item.sizes[: self.pours] or [0]):
            price = self._decimal(self.price.format(self.rng.randint(6, 28) / 2))
            named = (
                ("Pint", "Half", "Pitcher", "Can")[at]
                if item.kind == "drink"
                else ("Glass", "Bottle")[at % 2]
            )
            pours.append(
                self.pour_form.format(price=price, size=self._size(size), named=named)
                if size
                else price
            )
        return self.pour_joint.join(pours)

    def _size(self, ml: int) -> str:
        forms = {
            "oz": f"{ml / US_OUNCE:.0f}oz",
            "ml": f"{ml}ml",
            "cl": f"{ml // 10} cl",
            "l": f"{ml / 1000:.2g} l",
        }
        return self._decimal(forms[self.metric])

    def _decimal(self, text: str) -> str:
        return text.replace(".", ",") if self.decimal_comma and "alc" not in text else text
