"""What a pick gives back: plain records, and a frame or JSON on request."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import polars as pl

from nextpour.beer.drink import Drink
from nextpour.beer.names import BREWERY_WORDS, COMPANY_WORDS, is_generic
from nextpour.beer.words import fold
from nextpour.errors import Message, Option, as_keyword
from nextpour.reading.menus.menu import Skipped
from nextpour.reading.tables import Scale
from nextpour.text import counted, shortened

_TEXTS = pl.List(pl.String)
PICK_SCHEMA = pl.Schema(
    {
        "position": pl.Int64(),
        **dict.fromkeys(("name", "brewery", "style"), pl.String()),
        **dict.fromkeys(("abv", "predicted", "low", "high"), pl.Float64()),
        "had": pl.Boolean(),
        "reasons": _TEXTS,
        "beer": pl.String(),
        "against": _TEXTS,
        "guess": pl.Boolean(),
        "guessed_style": pl.String(),
        "scored_by": pl.String(),
        "price": pl.Float64(),
        "currency": pl.String(),
        "size_ml": pl.Float64(),
        "diet": _TEXTS,
        "confidence": pl.Float64(),
        "doubtful": pl.Boolean(),
    }
)
_SKIPPED_QUOTED = 3
_LABEL_COLOURS = ("blue", "green", "yellow", "silver", "purple", "pink")  # that name no style


class Pick(NamedTuple):
    """One drink of an answer. docs/picking.md says what each field holds."""

    position: int  # among the drinks of the menu, from 1
    name: str | None
    brewery: str | None
    style: str | None  # as stated
    abv: float | None
    predicted: float | None  # None only in a recommendation that rests on no ratings
    low: float | None  # an 80% interval for the rating, if the model has one
    high: float | None
    had: bool
    reasons: list[str]
    beer: str | None  # its id in the model's catalogue, or else on the menu
    against: list[str]  # those of `reasons` that count against it
    guess: bool  # the prediction rests on nothing
    guessed_style: str | None  # from the name or description, where none is stated
    scored_by: str
    price: float | None
    currency: str | None
    size_ml: float | None
    diet: list[str]
    confidence: float  # that the menu was read rightly here
    doubtful: bool
    contributions: dict[str, float]  # they add up to `predicted`

    @property
    def title(self) -> str:
        return title_of(self)

    @property
    def marks(self) -> list[str]:
        """Short labels to show beside the name."""
        flags = {"check this line": self.doubtful, "a guess": self.guess, "had before": self.had}
        return [label for label, holds in flags.items() if holds]


def title_of(drink: Drink | Pick) -> str:
    """A name to order by. "White" alone is none, so it is "Allagash White"."""
    name, trade = drink.name or "", {*BREWERY_WORDS, *COMPANY_WORDS}
    words = (drink.brewery or "").split()
    while len(words) > 1 and set(fold(words[-1]).split()) <= trade:
        words.pop()
    maker = " ".join(words).rstrip(",")
    plain = is_generic(name) or name.isdecimal() or fold(name) in _LABEL_COLOURS
    return f"{maker} {name}" if plain and fold(maker) not in fold(name) else name


def money(price: float, currency: str | None) -> str:
    amount, sign = f"{price:,.2f}".removesuffix(".00"), currency or ""
    return f"{amount} {sign}" if sign.isalpha() else f"{sign}{amount}"


def offer_of(drink: Drink | Pick) -> str:
    """The price and the pour, such as '£5.50 for 568 ml'."""
    pour = f"{drink.size_ml:.0f} ml" if drink.size_ml else ""
    if drink.price is None:
        return pour
    price = money(drink.price, drink.currency)
    return f"{price} for {pour}" if pour else price


@dataclass(frozen=True)
class Picks:
    """An answer, with all that should be said along with it."""

    rows: list[Pick]  # best first
    skipped: Sequence[Skipped]  # lines of the menu that are not drinks
    notes: list[Message]
    scale: Scale
    offered: int  # drinks that there were to choose from
    unsure: bool = False  # whether the reading of the menu should be checked
    also: Sequence[Pick] = ()  # the best of their usual strength, where every row is stronger

    def extras(self) -> dict[str, tuple[Any, list[Any]]]:
        """The type and values of each column that a kind of answer adds to its rows."""
        return {}

    def frame(self) -> pl.DataFrame:
        """The rows as `pick` returns them, which is without their contributions."""
        columns = {name: [row[at] for row in self.rows] for at, name in enumerate(PICK_SCHEMA)}
        extras = [pl.Series(name, values, kind) for name, (kind, values) in self.extras().items()]
        return pl.DataFrame(columns, PICK_SCHEMA).hstack(extras)

    def as_json(self, word: Callable[[Option], str] = as_keyword) -> dict[str, Any]:
        """What `--json` prints. `word` writes any option that a note names."""
        rows = [row._asdict() for row in self.rows]
        for name, (_, values) in self.extras().items():
            for row, value in zip(rows, values, strict=True):
                row[name] = value
        return {
            "picks": rows,
            **({"also": [row._asdict() for row in self.also]} if self.also else {}),
            "skipped": [asdict(line) for line in self.skipped],
            "notes": [note.worded(word) for note in self.notes],
            "unsure": self.unsure,
        }


def skipped_note(skipped: Sequence[Skipped], listing: Option) -> Message:
    """A few lines are quoted. A pasted web page has hundreds, which are only counted."""
    if len(skipped) > _SKIPPED_QUOTED:
        cause = f"Skipped {counted(len(skipped), 'line')} with no drink on offer."
        return Message(cause, "{option} lists them.", listing)
    quoted = (f"“{shortened(item.line, 32)}” ({item.reason})" for item in dict.fromkeys(skipped))
    return Message(f"Skipped {', '.join(quoted)}.")
