"""Generated menus whose every character has a known role."""

import random
import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from nextpour.reading.menus.figures import US_OUNCE
from nextpour.reading.menus.lines import Line, Piece
from nextpour.reading.menus.roles import GOODS, Role
from nextpour.reading.menus.words import phrase
from scripts.fit_menus.items import PHRASES, Item, Maker, Stock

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


class Span(NamedTuple):
    start: int
    stop: int
    role: Role
    kind: str  # of the thing that it names


class Part(NamedTuple):
    joint: str
    text: str
    role: Role
    field: str
    kind: str = "none"


@dataclass
class Generated:
    lines: list[Line]
    spans: list[list[list[Span]]]  # by line and piece
    breweries: set[str]  # that the drinker has had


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


class Venue:
    """Writes one menu, in one of the forms that the reader is given."""

    def __init__(self, stock: Stock, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        self.maker = Maker(stock, rng)
        self.source = rng.choice(["typed"] * 13 + ["paste"] * 5 + ["html"] * 4 + ["page"] * 4)
        self.form = "text" if self.source in ("typed", "paste") else self.source
        self.one_line = rng.random() < {"typed": 0.75, "page": 0.4}.get(self.source, 0.15)
        self.result = Generated([], [], set())
        self._looks: dict[str, dict[str, float]] = {}
        self._is_styled = rng.random() < 0.75
        self._spacing = rng.choice(["none", "records", "fields", "fields", "all"])
        self._is_lower = self.source == "typed" and rng.random() < 0.08
        self._introduced = rng.choice([0, 0.1, 0.1, 0.9])  # the share of headings with a note
        self._strays = rng.choice([0, 0, 0, 0.03, 0.15])  # the share of goods in another section
        self._number = 0
        self._previous = ""

    def menu(self) -> Generated:
        rng, maker = self.rng, self.maker
        whole_page = self.source in ("paste", "html") and rng.random() < 0.75
        tiny = self.source == "typed" and rng.random() < 0.7
        kinds = ["drink"] * (1 if tiny else rng.choice([1, 1, 2, 3, 4]))
        if rng.random() < (0.15 if tiny else 0.6):
            others = rng.sample(GOODS, rng.randint(1, 4))
            others += [rng.choice(GOODS)] * rng.choice([0, 0, 2, 3]) * (not tiny)
            cut = rng.randint(0, len(others))
            kinds = others[:cut] + kinds * (rng.random() < 0.92) + others[cut:]
        self._furniture(
            rng.randint(2, 24)
            if whole_page
            else rng.choice([0, 0, 1, 2] if not tiny else [0, 0, 0, 0, 1]),
            whole_page,
        )
        template = Template(rng, self.form, self.one_line)
        headed = rng.random() < (0.9 if len(kinds) > 1 else 0.25 if tiny else 0.6)
        by_brewery = rng.random() < 0.1 and "brewery" not in template.fields
        template.brewery_in_name &= not by_brewery
        subheading = maker.heading("drink") * (rng.random() < 0.2)
        for kind in kinds:
            own = (
                Template(rng, self.form, self.one_line)
                if rng.random() < (0.12 if kind == "drink" else 0.3)
                else template
            )
            if by_brewery and kind == "drink":
                for _ in range(rng.randint(2, 5)):
                    self._write(
                        [
                            Part(
                                "\n",
                                maker.item(kind).brewery or maker.word(),
                                Role.BREWERY_HEADING,
                                "heading",
                            )
                        ]
                    )
                    if subheading:
                        self._write([Part("\n", subheading, Role.HEADING, "title")])
                    self._section(kind, template, rng.randint(1, 5))
                continue
            if headed:
                self._heading(kind, own)
            self._section(
                kind,
                own,
                rng.choice([1, 1, 2, 2, 3, 3, 4, 6])
                if tiny
                else rng.choice([1, 2, 3, 4, 5, 6, 8, 10, 14]),
            )
        self._furniture(
            rng.randint(1, 14) if whole_page else rng.choice([0, 0, 0, 1, 2] + [0] * 4 * tiny),
            whole_page,
        )
        return self.result

    def _furniture(self, count: int, whole_page: bool) -> None:
        rng, maker = self.rng, self.maker
        links = rng.randint(0, count) if whole_page else 0
        navigation = [maker.link() for _ in range(max(links // rng.choice([1, 1, 1, 2]), 1))]
        for at in range(count):
            if at < links:
                self._write([Part("\n", navigation[at % len(navigation)], Role.OTHER, "link")])
            elif whole_page and rng.random() < 0.15:
                self._write([Part("\n", maker.listed("page heading"), Role.HEADING, "heading")])
            else:
                self._write(
                    [Part("\n", maker.notice(whole_page), Role.OTHER, f"notice{rng.randint(0, 3)}")]
                )

    def _heading(self, kind: str, template: Template) -> None:
        rng, maker = self.rng, self.maker
        if rng.random() < 0.12:
            self._write([Part("\n", maker.heading(kind), Role.HEADING, "title")])
        text = (
            maker.listed("sold out", 1)
            if kind == "drink" and rng.random() < 0.04
            else maker.heading(kind)
        )
        parts = [Part("\n", text, Role.HEADING, "heading")]
        if rng.random() < (0.02 if "price" in template.fields else 0.15):
            parts.append(
                Part(
                    rng.choice([" - ", " | ", CELL, " ", "\n"]),
                    template.prices(maker.item(kind)),
                    Role.HEADING,
                    "price",
                )
            )
        elif rng.random() < 0.06:
            parts.append(
                Part(
                    rng.choice([CELL, "\n"]),
                    rng.choice(
                        ["Pint\tPitcher", "½\tPint", "25cl\t50cl", "Glass\tBottle", "16oz / 10oz"]
                    ),
                    Role.HEADING,
                    "sizes",
                )
            )
        self._write(parts)
        if rng.random() < self._introduced:
            self._write(
                [
                    Part(
                        "\n",
                        rng.choice([maker.notice(), maker.prose(False)]),
                        Role.OTHER,
                        "notice0",
                    )
                ]
            )

    def _section(self, kind: str, template: Template, count: int) -> None:
        rng, maker = self.rng, self.maker
        bare = template.fields in (["name"], ["name", "price"], ["name", "size"])
        layout = (
            rng.choice(["plain"] * 6 + ["two across", "price groups"] + ["in one line"] * 3)
            if bare
            else "plain"
        )
        messy = self.source == "typed" and rng.random() < 0.2
        by_size = "size" in template.fields and rng.random() < 0.3
        row: list[Part] = []
        item = maker.item(kind)
        for at in range(count):
            self._number += kind == "drink"
            # Some menus give each size of a drink a line of its own.
            again = at and by_size and rng.random() < 0.5
            own = rng.choice(["drink", *GOODS]) if rng.random() < self._strays else kind
            item = replace(item, sizes=item.sizes[::-1]) if again else maker.item(own, own != kind)
            if rng.random() < 0.25:
                self.result.breweries.add(item.brewery)
            parts = (Template(rng, self.form, True) if messy else template).parts(
                item, self._number, maker
            )
            if layout == "price groups" and at % 4 == 0 and "price" not in template.fields:
                self._write([Part("\n", template.prices(item), Role.HEADING, "sizes")])
            if (
                layout == "in one line"
                and at % 3 == 0
                and kind == "drink"
                and not template.brewery_in_name
                and item.brewery
            ):
                parts = [
                    Part("\n", item.brewery, Role.BREWERY_AHEAD, "brewery"),
                    parts[0]._replace(joint=": "),
                    *parts[1:],
                ]
            elif (layout == "two across" and at % 2) or (layout == "in one line" and at % 3):
                parts[0] = parts[0]._replace(
                    joint=CELL
                    if layout == "two across"
                    else ", "
                    if at % 3 == 1 or not phrase(row[-1].text).has_noun
                    else rng.choice([", ", " and "])
                )
            else:
                self._write(row)
                row = []
            row += parts
            if layout == "price groups":
                self._write(row)
                row = []
        self._write(row)

    def _look(self, name: str) -> dict[str, float]:
        """How this menu sets a field. Half of the cues are missing from any one menu."""
        if name not in self._looks:
            rng, heads = self.rng, name in ("heading", "title")
            styled = self._is_styled
            tagged = self.form == "html" or (self.source == "typed" and rng.random() < 0.15)
            self._looks[name] = {
                "size": rng.uniform(1, 1.9)
                if heads
                else rng.uniform(1, 1.25)
                if name == "name"
                else rng.uniform(0.75, 1),
                "level": styled
                * tagged
                * (
                    (rng.random() < 0.85) * (rng.choice([2, 2, 3]) - (name == "title"))
                    if heads
                    else (name == "name" and rng.random() < 0.35) * rng.choice([2, 3, 3, 4, 4])
                ),
                "bold": (tagged or self.form == "page")
                and rng.random() < (0.3 if heads or name == "name" else 0.04),
                "upper": rng.random()
                < (0.45 if heads else 0.2 if name in ("name", "link") else 0.08),
                "lower": self._is_lower or rng.random() < 0.03,
                "hinted": self.form == "html" and rng.random() < 0.45,
                "link": self.form == "html" and rng.random() < (0.9 if name == "link" else 0.15),
                "aside": self.form == "html"
                and rng.random() < (0.7 if name == "link" else 0.4 * name.startswith("notice")),
                "listed": rng.random()
                < (0.3 if self.form == "html" else 0.2 * (self.source == "typed"))
                and not heads,
                "indent": rng.random()
                < (0.4 * heads + 0.15) * (self.form == "page")
                + 0.15 * (self.source == "typed" and not heads),
                "colon": heads and rng.random() < 0.1,
                "gap": rng.random() < (0.75 if heads else 0.55),
            }
        return self._looks[name]

    def _write(self, parts: list[Part]) -> None:
        """Lay out one record or heading, wrapping long text as a narrow column does."""
        rows: list[list[Part]] = []
        for part in parts:
            look, text = self._look(part.field), part.text
            text = text.upper() if look["upper"] else text.lower() if look["lower"] else text
            chunks = (text + ":" * bool(look["colon"])).split("\n")
            if self.form == "page" and part.field in ("name", "description") and not self.one_line:
                chunks = [
                    line
                    for chunk in chunks
                    for line in _wrapped(
                        chunk, 60 if part.field != "name" else 26 + len(self._spacing) * 4
                    )
                ]
            for at, chunk in enumerate(chunks):
                if at or part.joint == "\n" or not rows:
                    rows.append([])
                role = Role.NAME_MORE if at and part.role == Role.NAME else part.role
                rows[-1].append(part._replace(text=chunk, role=role))
        for at, row in enumerate(
            row for row in ([part for part in row if part.text] for row in rows) if row
        ):
            self._line(row, at == 0)

    def _line(self, row: list[Part], opens: bool) -> None:
        rng, first = self.rng, row[0]
        pieces: list[Piece] = []
        spans: list[list[Span]] = []
        for part in row:
            look = self._look(part.field)
            for at, text in enumerate(self._misread(part.text).split(CELL)):
                joint = CELL if at else "" if part is first else part.joint
                if (
                    not pieces
                    or joint in (CELL, INLINE)
                    or (look["bold"] != pieces[-1].bold and joint.strip() not in ("", "("))
                ):
                    hint = part.field.replace("heading", "name") if look["hinted"] else ""
                    element = part.field * (self._is_styled and self.form == "html")
                    pieces.append(
                        Piece(
                            "",
                            element=element,
                            hint=hint,
                            bold=bool(look["bold"]),
                            link=bool(look["link"]),
                            inline=bool(pieces) and joint != CELL,
                        )
                    )
                    spans.append([])
                start = len(before := pieces[-1].text + joint.strip(CELL + INLINE))
                pieces[-1] = pieces[-1]._replace(text=before + text)
                spans[-1].append(Span(start, start + len(text), part.role, part.kind))
        look = self._look(first.field)
        size = (
            look["size"] * rng.gauss(1, 0.03 + 0.07 * self._is_styled) if self.form == "page" else 0
        )
        line = Line(
            tuple(pieces),
            self.form,
            self._gap(first, opens),
            size,
            int(look["level"]),
            bool(look["indent"]),
            bool(look["listed"]),
            bool(look["aside"]),
        )
        self.result.lines.append(line)
        self.result.spans.append(spans)
        self._previous = first.field

    def _gap(self, first: Part, opens: bool) -> float:
        if self.form == "html" or not self.result.lines:
            return 0
        spaced = self._look(first.field)["gap"]
        if self.source == "paste" and self._spacing in (
            "fields",
            "all",
        ):  # a paragraph has a blank line on each side
            return float(self._spacing == "all" or spaced or self._look(self._previous)["gap"]) * (
                first.field != "link"
            )
        heads = first.field in ("heading", "title") or first.role == Role.OTHER
        gap = float(opens and (spaced if heads else self._spacing == "records"))
        return (
            max(0, gap * self.rng.uniform(0.3, 1.5) + self.rng.gauss(0, 0.1))
            if self.form == "page"
            else gap
        )

    def _misread(self, text: str) -> str:
        if self.form != "page" or not text or self.rng.random() > 0.06:
            return text
        at = self.rng.randrange(len(text))
        return text[:at] + self.rng.choice(["", "l", "0", " "]) + text[at + 1 :]


def _wrapped(text: str, width: int) -> list[str]:
    lines = [""]
    for word in text.split(" "):
        if lines[-1] and len(lines[-1]) + len(word) > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    return lines
