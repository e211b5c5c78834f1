"""The records that a site takes, checked alike in Python and over HTTP."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)

from nextpour.errors import InputError, Message
from nextpour.reading.values import as_id

LONGEST_TEXT = 500  # characters in an id, a name or a search
_FAULTS_SHOWN = 3


def one_id(given: str | int) -> str:
    """An id in its one spelling."""
    if (spelled := as_id(str(given))) is None:
        raise InputError("An id cannot be blank")
    return spelled


def _in_utc(time: datetime) -> datetime:
    if not 1900 < time.year < 2200:
        raise ValueError(f"The year {time.year} cannot be right")
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def _name(text: str) -> str:
    if not text.strip():
        raise ValueError("A name cannot be blank")
    return text.strip()


Words = Annotated[str, Field(max_length=LONGEST_TEXT)]
Id = Annotated[Words, AfterValidator(one_id)]
Label = Annotated[Words, AfterValidator(lambda text: text.strip() or None)]
TopOfScale = Annotated[float, Field(ge=1, le=1_000, description="The best possible rating.")]
Strength = Annotated[float, Field(ge=0, le=100)]


class Record(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )


def example(**fields: object) -> ConfigDict:
    """A record's example, for the API's reference."""
    examples: Any = [fields]
    return ConfigDict(json_schema_extra={"examples": examples})


class Pair(Record):
    model_config = example(user="7", beer="42")

    user: Id
    beer: Id
    time: Annotated[datetime, AfterValidator(_in_utc)] | None = None
    """ISO 8601 or Unix time. Default: now."""


class Rating(Pair):
    model_config = example(user="7", beer="42", rating=4.5)

    rating: Annotated[float, Field(ge=0, strict=True)] | None = None
    """Leave it out for an order or a check-in with no rating. The beer counts as had."""
    quantity: Annotated[float, Field(gt=0, le=1e6)] = 1
    scale: TopOfScale | None = None
    """The best possible rating. Default: the model's, or else 5."""


class Beer(Record):
    model_config = example(beer="42", name="Night Shift", brewery="Harbour", style="Stout", abv=6)

    beer: Id
    name: Annotated[Words, AfterValidator(_name)] | None = None
    brewery: Label | None = None
    style: Label | None = None
    abv: Strength | None = None


@dataclass(frozen=True)
class Stored:
    """How many changes were stored, and what the caller should know of them and of the rest."""

    stored: int
    notes: Sequence[Message] = ()


Kind = TypeVar("Kind", bound=Record)
OneOrMany = Mapping[str, Any] | Iterable[Mapping[str, Any] | Kind]


def checked(kind: type[Kind], given: OneOrMany[Kind]) -> list[Kind]:
    """One record, several, or a Polars frame of them. One fault refuses them all."""
    rows = [given] if isinstance(given, Mapping) else getattr(given, "to_dicts", lambda: given)()
    try:
        records: list[Kind] = _list_of(kind).validate_python(rows)
    except ValidationError as error:
        raise InputError(described((f["loc"], f["msg"]) for f in error.errors())) from error
    return records


def described(faults: Iterable[tuple[Sequence[str | int], str]]) -> str:
    """Pydantic's faults, each a place and a message, as one text."""
    return " ".join(
        f"{'.'.join(map(str, place))}: {text.removeprefix('Value error, ')}.".lstrip(": ")
        for _, (place, text) in zip(range(_FAULTS_SHOWN), faults, strict=False)
    )


@cache
def _list_of(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(list[kind])
