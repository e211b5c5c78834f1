"""Messages for users, and the errors that carry them. Each gives a cause and a remedy."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple


class Option(NamedTuple):
    """An option that a remedy advises, by its Python keyword, perhaps with a value to give it."""

    name: str
    value: object = None


def as_keyword(option: Option) -> str:
    return option.name if option.value is None else f"{option.name}={option.value!r}"


@dataclass(frozen=True)
class Message:
    """A note or an error. `{option}` in the remedy stands for `option`, in the reader's terms."""

    cause: str
    remedy: str = ""
    option: Option | None = None

    def worded(self, word: Callable[[Option], str] = as_keyword) -> str:
        """The text, with the option as `word` writes it: a keyword, a flag, a field or a button."""
        remedy = self.remedy.replace("{option}", word(self.option)) if self.option else self.remedy
        return f"{self.cause} {remedy}".rstrip()

    def __str__(self) -> str:
        return self.worded()


class NextpourError(Exception):
    """Base of every error that is fit to show to a user as it stands."""

    def __init__(self, cause: str, remedy: str = "", option: Option | None = None) -> None:
        super().__init__(cause, remedy, option)
        self.message = Message(cause, remedy, option)

    def __str__(self) -> str:
        return str(self.message)


class InputError(NextpourError, ValueError):
    """A file, table or option that cannot be used."""


class LimitError(InputError):
    """Input past one of the stated limits."""


class NotFoundError(InputError):
    """A user or beer that the model does not know."""


class ModelFileError(InputError):
    """A model file that is damaged, foreign or from a newer release."""


class OutputError(NextpourError):
    """A result that could not be written."""


class MissingExtraError(NextpourError, ImportError):
    """A feature whose optional packages are not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into the command that installs `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, which comes with the '{extra}' extra. "
            f'In your clone of nextpour, run: pip install ".[{extra}]"'
        ) from error
