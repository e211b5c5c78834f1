"""Things to put on generated menus: real beers, and other goods made from the word lists."""

import random
import re
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from nextpour.beer import datafile
from nextpour.beer.names import COMPANY_WORDS
from nextpour.beer.styles import place, vocabulary
from nextpour.reading.menus.words import phrase, word_lists

_COLUMNS = {"beer_name": "name", "brewery_name": "brewery", "beer_type": "style", "beer_abv": "abv"}
PHRASES = {
    name: "; ".join(lines).split("; ")
    for name, lines in datafile.sections(Path(__file__).with_name("phrases.txt")).items()
}
_LIKE_A_NAME = re.compile(r"(?:\{(?:Word|Style|Brewery|Page)\}|\W)+")


@dataclass
class Item:
    kind: str
    name: str
    brewery: str = ""
    style: str = ""
    abv: float | None = None
    place: str = ""
    description: str = ""
    sizes: list[int] = field(default_factory=list)  # ml


def _says_its_kind(item: Item) -> bool:
    name = phrase(item.name)
    is_beer = name.has_noun or "brand" in name.listed
    return is_beer if item.kind == "drink" else item.kind in name.listed and not is_beer


class Stock:
    """What menus are made of. Nothing in it ships: the labeller has no feature for any one word."""

    def __init__(self, data: Path) -> None:
        histories = [
            pl.read_csv(path, infer_schema=False) for path in sorted(data.glob("drinkers/*.csv"))
        ]
        recent = pl.concat([rows.select(_COLUMNS.keys()).rename(_COLUMNS) for rows in histories])
        older = pl.read_parquet(
            data / "reviews/snap-no-users.parquet", columns=list(_COLUMNS.values())
        )
        self.beers = [
            rows.with_columns(pl.col("abv").cast(pl.Float64))
            .drop_nulls()
            .filter(pl.col("abv") > 0)
            .unique(maintain_order=True)
            .rows()
            for rows in (recent.filter(~pl.col("style").str.starts_with("RTD")), older)
        ]
        breweries = pl.read_csv(data / "breweries.csv").drop_nulls()
        self.breweries, self.towns = breweries["name"].to_list(), breweries.drop("name").rows()
        texts = pl.read_parquet(
            data / "reviews/beeradvocate-text.parquet", columns=["text"], n_rows=4000
        )
        sentences = re.findall(r"[A-Z][a-z][^.!?\n:]{15,150}\.", " ".join(texts["text"]))
        self.sentences = sentences
        self.plain_sentences = [text for text in sentences[:8000] if not phrase(text).has_noun]
        names = " ".join(
            [beer[0] for beer in self.beers[1][::3]] + [town[0] for town in self.towns]
        )
        words = sorted(
            set(re.findall(r"\b[A-Z][a-zéöüå]{2,10}\b", names)) - {w.title() for w in COMPANY_WORDS}
        )
        self.words = [
            word for word in words if not phrase(word).terms[0].meaning and not phrase(word).listed
        ]
        self.styles = [
            style.name
            for style in vocabulary().values()
            if style.kind not in ("wine", "cocktail", "soft")
        ]


class Maker:
    """Makes one venue's goods. Its words are in the word lists only as often as `known` says."""

    def __init__(self, stock: Stock, rng: random.Random) -> None:
        self.stock, self.rng = stock, rng
        self.known = rng.choice([0.95, 0.85, 0.7, 0.55, 0.3])
        self.beers = stock.beers[rng.random() < 0.35]
        self.mainstream = rng.choice([0, 0, 0, 0.3, 0.9, 1])  # the share of beers known by a brand
        self.short_breweries = rng.choice([0, 0, 0.7, 1, 1])
        self.style_form = rng.choice(["site", "site", "plain", "plain", "short", "free"])
        self.place_form = rng.choice(
            ["{0}, {abbreviation}", "{0}, {1}", "{2}", "{0}", "{abbreviation}"]
        )
        self.sentences = rng.choice([0, 0, 1, 1, 1, 2, 4])
        self.plain_names = rng.choice([0.04] * 8 + [0.3, 0.8])  # the share named by their style
        self.runs = rng.choice([0, 0, 0.4])  # the chance that a beer has the last one's brewery
        self._brewery = ""
        self.unlike = rng.choice([0, 0, 0, 0.3, 0.7])  # the share of breweries named like beers
        self.mixes_prose = rng.random() < 0.3
        self.locals = [rng.choice(stock.breweries) for _ in range(rng.choice([0, 0, 0, 1, 4]))]

    def pick(self, choices: str) -> str:
        return self.rng.choice(choices.split("|"))

    def phrase(self, name: str) -> str:
        return self.rng.choice(PHRASES[name])

    def word(self) -> str:
        return self.rng.choice(self.stock.words)

    def words(self, *counts: int) -> str:
        return " ".join(self.word() for _ in range(self.rng.choice(counts)))

    def listed(self, name: str, known: float | None = None) -> str:
        """An entry of a word list, or else a word that no list has."""
        if self.rng.random() > (self.known if known is None else known):
            return self.word()
        entries = word_lists()[name]
        # English comes first in each list, and is the commonest.
        entry = entries[int(len(entries) * self.rng.random() ** (1 if name == "brand" else 1.6))]
        return self.word() + entry[1:] if entry[0] == "-" else entry.title()

    def item(self, kind: str, is_stray: bool = False) -> Item:
        item: Item = getattr(self, f"_{kind}")()
        while is_stray and not _says_its_kind(item):  # or nobody could tell
            item = getattr(self, f"_{kind}")()
        if kind in ("soft", "food", "cocktail") and not is_stray and self.rng.random() < 0.12:
            item.name = self.filled(self.phrase("vague"))
        town = self.rng.choice(self.stock.towns)
        item.place = self.place_form.format(*town, abbreviation=self.listed("region", 1).upper())
        if self.mixes_prose or not item.description:
            item.description = self.prose(self.mixes_prose or kind == "drink")
        if self.rng.random() < 0.25 * self.mixes_prose + 0.02:
            item.description = f"{self.prose(False)[:-1]} with {self._ingredients('food').lower()}."
        return item

    def prose(self, of_beer: bool) -> str:
        sentences = self.stock.sentences if of_beer else self.stock.plain_sentences
        count = self.rng.randint(1, max(self.sentences, 1))
        return " ".join(self.rng.choice(sentences) for _ in range(count))

    def _drink(self) -> Item:
        rng = self.rng
        name, brewery, style, abv = rng.choice(self.beers)
        brewery = self.words(1, 2, 2) if rng.random() < self.unlike else brewery
        brewery = rng.choice(self.locals) if self.locals else brewery
        brewery = self._brewery = (self._brewery * (rng.random() < self.runs)) or brewery
        if rng.random() < self.short_breweries:
            kept = [
                word for word in brewery.split() if word.lower().strip(".,") not in COMPANY_WORDS
            ]
            brewery = " ".join(re.split(r" [-/(]", " ".join(kept))[0].split()[:3]) or brewery
        if rng.random() < self.mainstream:
            brand = self.listed("brand", (1 + self.known) / 2)
            name = f"{brand} {self.phrase('variant')}" if rng.random() < 0.4 else brand
            style, abv = (
                self.pick("Lager|Pilsner|Premium Lager|Cider|Light Lager|Stout"),
                rng.randint(38, 56) / 10,
            )
            brewery = ""
        elif rng.random() < self.plain_names:
            name = (
                rng.choice([self.phrase("style"), rng.choice(self.stock.styles)])
                if rng.random() < 0.8
                else f"{self.listed('beer')} {self.word()}"
            )
        elif rng.random() < 0.03:
            style = self.pick("Cider|Dry Cider|Hard Seltzer|Perry|Mead|Fruit Cider")
            name = f"{self.words(1, 2)} {self.pick('|Cider|Apple|Pear|Black Cherry')}".strip()
        if rng.random() < 0.02:
            name += self.pick(" (Nitro)| (Cask)| (2019)| - Citra")
        item = Item(
            "drink", name, brewery, self._style(style), round(abv, 1), sizes=[473, 330, 250, 500]
        )
        if not self.sentences:
            notes = [
                self.listed(rng.choice(["tasting", "tasting", "recipe"]), 0.8).lower()
                for _ in range(rng.randint(2, 4))
            ]
            kind = self.phrase("style").lower()
            ending = self.pick(f"|.| {kind}| {kind} with {self.phrase('flavour')}")
            item.description = (
                ", ".join(notes[:-1]) + self.pick(", | and | & ") + notes[-1] + ending
            ).capitalize()
        if rng.random() < 0.06:
            item.description = self.filled(self.phrase("remark"))
        return item

    def _style(self, written: str) -> str:
        if self.style_form == "site":
            return written
        if self.style_form == "short":
            return self.phrase("style")
        style = own.name if (own := place(written)) else self.rng.choice(self.stock.styles)
        if self.style_form == "free" and self.rng.random() < 0.6:
            extra = self.rng.choice(
                [self.word(), self.phrase("flavour").title(), self.listed("tasting")]
            )
            return self.rng.choice(
                [
                    f"{extra} {style}",
                    f"{extra} {style}",
                    f"{style} w/ {extra}",
                    f"{extra} {self.phrase('flavour')} {style}",
                    f"{extra} & {self.word()} {style}",
                    f"{style} - {self.listed('recipe')}, {self.listed('recipe')}",
                    self.word(),
                ]
            )
        return style

    def _mixed(self, name: str, *counts: int) -> str:
        parts = [self.listed(name)]
        for _ in range(self.rng.choice(counts)):
            other = self.rng.choice(
                [self.word(), self.phrase("flavour").title(), self.listed(name)]
            )
            parts.insert(self.rng.randint(0, len(parts)) if self.rng.random() < 0.4 else 0, other)
        return " ".join(parts)

    def _ingredients(self, *lists: str) -> str:
        count = self.rng.randint(2, 6)
        parts = [
            self.rng.choice([self.listed(self.rng.choice(lists)), self.phrase("flavour")])
            for _ in range(count)
        ]
        text = self.pick(", |, |, | / | - ").join([self.listed(lists[0]), *parts[1:]])
        return self.rng.choice([text.lower(), text.capitalize(), text.title()])

    def _wine(self) -> Item:
        grape, maker = (
            self.listed("wine"),
            f"{self.words(1, 2)} {self.listed('wine') if self.rng.random() < 0.2 else ''}".strip(),
        )
        name = self.rng.choice(
            [
                grape,
                f"{self.words(1, 2)} {grape}",
                f"{grape} {self.word()}",
                self.words(1, 2),
                f"20{self.rng.randint(10, 23)} {grape}",
                f"{self.word()} {self.pick('Red|White|Rosé')}",
            ]
        )
        return Item(
            "wine",
            name,
            maker,
            self.listed("wine"),
            self.rng.randint(22, 29) / 2,
            sizes=[175, 750, 125, 250],
        )

    def _spirit(self) -> Item:
        name = self._mixed("spirit", 0, 0, 1, 1, 2) + self.pick("|||| 12| 10 Year")
        return Item(
            "spirit",
            name,
            self.words(1, 2),
            self.listed("spirit"),
            self.rng.randint(35, 50),
            description=self._mixed("spirit", 0, 1, 2),
            sizes=[40, 25, 50],
        )

    def _cocktail(self) -> Item:
        name = (
            self._mixed("cocktail", 0, 0, 1, 2)
            if self.rng.random() < 0.5
            else self.rng.choice(self.beers)[0].split(" (")[0]
        )
        if phrase(name).has_noun and self.rng.random() < 0.9:
            name = self.words(1, 2, 2, 3)
        described = self._ingredients("spirit", "cocktail", "soft") + self.pick(
            "|||||, ginger beer|, sour mix"
        )
        return Item("cocktail", name, description=described)

    def _soft(self) -> Item:
        if self.rng.random() < 0.04:
            return Item(
                "drink", f"{self.words(0, 1)} {self.phrase('unfermented')}".strip(), sizes=[330]
            )
        return Item(
            "soft",
            self._mixed("soft", 0, 0, 0, 1, 1, 2),
            description=self._ingredients("soft"),
            sizes=[330, 200, 500],
        )

    def _food(self) -> Item:
        name = self.pick("|" * 30 + "Beer Battered |IPA |Stout |Steak & Ale |Beer ") + self._mixed(
            "food", 0, 1, 1, 2, 2, 3
        )
        described = (
            self._ingredients("food")
            if self.rng.random() < 0.7
            else f"{self._mixed('food', 1).capitalize()} with {self._ingredients('food').lower()}."
        )
        return Item("food", name, description=described)

    def heading(self, kind: str) -> str:
        rng = self.rng
        if rng.random() < 0.12:
            return self.listed("other heading", 1)
        if kind == "wine" and rng.random() < 0.3:
            return self.pick("Red|White|Rosé|Rot|Weiß|Rouge|Blanc|Tinto")
        if kind == "drink" and rng.random() < 0.25:
            styles = [
                self.phrase("style") + self.pick("s|s|") for _ in range(rng.choice([1, 1, 2]))
            ]
            return self.pick(" & | / | and ").join(styles)
        own = f"{'beer' if kind == 'drink' else kind} heading"
        text = self.listed(own, 0.6 + self.known / 2.6)
        if kind != "drink" and rng.random() < 0.2:  # by what is under it, as "Iced Tea" is
            text = self._mixed(kind, 0, 0, 1)
        others = [
            f"{self.word()} {text}",
            f"{self.listed('other heading', 1)} {text}",
            f"{text} & {self.listed(own)}",
            f"{text} ({self.word()})",
            f"{self.words(1, 2)} {text}",
            f"{text} {self.word()}",
            f"2024 {text}",
            f"{text}, {self.listed(own)} & {self.word()}",
        ]
        return rng.choice(others) if rng.random() < 0.3 else text

    def link(self) -> str:
        """An entry of a page's navigation."""
        rng = self.rng
        if rng.random() < 0.3:
            return self.heading(
                rng.choice(["drink", "drink", "food", "food", "wine", "cocktail", "soft"])
            )
        lists = ["page heading"] * 4 + ["other heading", "page", "food heading"]
        return " ".join(self.listed(rng.choice(lists)) for _ in range(rng.choice([1, 1, 1, 2, 2])))

    def notice(self, on_a_site: bool = False) -> str:
        """A line that is no heading and not on sale. Only a site's may look like names."""
        form = self.phrase("notice")
        while not on_a_site and _LIKE_A_NAME.fullmatch(form) and self.rng.random() < 0.9:
            form = self.phrase("notice")
        return self.filled(form)

    def filled(self, form: str) -> str:
        rng = self.rng
        parts = {
            "n": lambda: str(rng.randint(1, 12)),
            "d": lambda: str(rng.randint(1, 9)),
            "day": lambda: self.listed("time", 1),
            "word": self.word,
            "town": lambda: ", ".join(rng.choice(self.stock.towns)[:2]),
            "venue": lambda: f"{self.pick('The |')}{self.words(1, 2)} {self.phrase('venue')}",
            "heading": lambda: self.heading(
                rng.choice(["drink", "drink", "wine", "food", "cocktail"])
            ),
            "page": lambda: self.listed(rng.choice(["page heading", "page heading", "page"])),
            "sentence": lambda: self.prose(rng.random() < 0.4),
            "note": lambda: self.prose(False)[:40].rpartition(" ")[0],
            "badge": lambda: self.listed("badge"),
            "colour": lambda: self.phrase("colour"),
            "flavour": lambda: self.phrase("flavour"),
            "recipe": lambda: self.listed("recipe"),
            "brand": lambda: self.listed("brand"),
            "brewery": lambda: rng.choice(self.stock.breweries),
            "style": lambda: self.phrase("style"),
        }

        def fill(found: re.Match[str]) -> str:
            text = parts[found[1].lower()]()
            return text.lower() if found[1] in ("word", "page") else text

        return re.sub(r"\{(\w+)\}", fill, form)
