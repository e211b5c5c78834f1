"""The file that a site's model came from, which its operator may replace at any time."""

from collections.abc import Callable
from pathlib import Path

from nextpour.errors import OutputError
from nextpour.models.file import load_model, save_model
from nextpour.models.model import Model
from nextpour.output import remove_drafts, replacing


class UnloadedModelError(OutputError):
    """The file holds a model that has not been loaded, and saving would lose it."""


class ModelFile:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._in_use: object = None  # the signature of the file that the model in use came from
        self._outdated = False  # whether that model has been cleared of users since

    def load(self) -> Model:
        signature, model = self._signature(), load_model(self.path)
        self._in_use, self._outdated = signature, False
        return model

    def require_unchanged(self) -> None:
        self._require(self._in_use)

    def save(self, model: Model) -> None:
        """Replace the model in use, but never another that was put in its place."""
        self._write(model, self._in_use)
        self._in_use, self._outdated = self._signature(), False

    def outdate(self) -> None:
        self._outdated = True

    def clear(self, in_use: Model | None, cleared: Callable[[Model], Model | None]) -> None:
        """Bring the file up to date with `in_use`, or clear any other model that it now holds."""
        remove_drafts(self.path)
        if (signature := self._signature()) is None:
            return
        if signature != self._in_use:
            if (rest := cleared(held := load_model(self.path))) is None:
                self.path.resolve().unlink()
            elif rest is not held:
                self._write(rest, signature)
        elif in_use is None:
            self.path.resolve().unlink()
        elif self._outdated:
            self.save(in_use)

    def _write(self, model: Model, replaced: object) -> None:
        with replacing(self.path, private=True) as draft:
            save_model(model, draft)
            self._require(replaced)

    def _require(self, signature: object) -> None:
        if self._signature() not in (signature, None):
            raise UnloadedModelError(f"{self.path} now holds another model.", "Reload it first.")

    def _signature(self) -> object:
        try:
            found = self.path.stat()
        except OSError:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns
