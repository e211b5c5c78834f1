"""The file that a site's model came from, which its operator may replace at any time."""

from collections.abc import Callable
from pathlib import Path

from nextpour.errors import OutputError
from nextpour.models.file import load_model, save_model
from nextpour.models.model import Model
from nextpour.output import remove_drafts, replacing


class ModelFile:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._loaded: tuple[object, Model] | None = None  # the model in use, and its signature

    def load(self) -> Model:
        self._loaded = self._signature(), load_model(self.path)
        return self._loaded[1]

    def require_unchanged(self) -> None:
        self._require(self._loaded and self._loaded[0])

    def save(self, model: Model) -> None:
        """Replace the model in use, but never another that was put in its place."""
        self._write(model, self._loaded and self._loaded[0])

    def clear(self, cleared: Callable[[Model], Model | None]) -> None:
        """Replace whatever model is there with what `cleared` leaves of it."""
        remove_drafts(self.path)
        if (signature := self._signature()) is None:
            return
        loaded = self._loaded
        held = loaded[1] if loaded and loaded[0] == signature else load_model(self.path)
        if (rest := cleared(held)) is None:
            self.path.resolve().unlink()
        elif rest is not held:
            self._write(rest, signature)

    def _write(self, model: Model, replaced: object) -> None:
        with replacing(self.path, private=True) as draft:
            save_model(model, draft)
            self._require(replaced)
        if self._loaded and replaced == self._loaded[0]:
            self._loaded = self._signature(), model

    def _require(self, signature: object) -> None:
        if self._signature() not in (signature, None):
            raise OutputError(f"{self.path} now holds another model.", "Reload it first.")

    def _signature(self) -> object:
        try:
            found = self.path.stat()
        except OSError:
            return None
        return found.st_ino, found.st_size, found.st_mtime_ns
