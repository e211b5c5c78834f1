"""The errors that nextpour raises on purpose. Each message gives the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class NextpourError(Exception):
    """Base of every error that is fit to show to a user as it stands."""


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
