"""Generated menus whose every character has a known role."""

import random
from dataclasses import dataclass, replace
from typing import NamedTuple

from nextpour.reading.menus.lines import Line, Piece
from nextpour.reading.menus.roles import GOODS, Role
from nextpour.reading.menus.words import phrase
from scripts.fit_menus.items import Maker, Stock
from scripts.fit_menus.templates import CELL, INLINE, Part, Template


class Span(NamedTuple):
    start: int
    stop: int
    role: Role
    kind: str  # of the thing that it names


@dataclass
class Generated:
    lines: list[Line]
    spans: list[list[list[Span]]]  # by line and piece
    breweries: set[str]  # that the drinker has had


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
