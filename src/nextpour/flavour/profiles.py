"""What a trained model keeps of review text. Using it needs only NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import find_spec
from typing import Self

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.flavour.lexicon import digest, lexicon
from nextpour.reading.tables import Ratings
from nextpour.storage import Stored

_KEPT_NOTES = 12
_HALF_TRUSTED = 5  # mentions of notes, at which a profile counts half in a search


def unit_rows(rows: Floats) -> Floats:
    """`rows` at length 1, as float32. A row of zeros stays so."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return np.asarray(rows / np.maximum(lengths, np.float32(1e-12)), np.float32)


@dataclass(frozen=True)
class Profiles:
    """A flavour profile for each beer of a catalogue."""

    vectors: Floats  # float32 rows of length 1, the most telling column first; zero for no notes
    trust: Floats  # from 0 to 1, by how much was written of the beer
    vocabulary: list[str]
    weights: Floats  # of each note
    axes: Floats  # notes by the columns of `vectors`
    top_notes: Ints  # each beer's strongest tasting notes
    top_strengths: Floats  # and their strengths; 0 where it has fewer
    family: Ints | None = None  # -1 for a beer with no text; None if built without igraph
    family_names: list[str] = field(default_factory=list)

    @classmethod
    def build(cls, ratings: Ratings, seed: int = 0) -> Self | None:
        """From the text of `ratings.rows` alone. None if it describes no beer."""
        from nextpour.flavour.space import learn_space

        space = learn_space(ratings)
        if not space.described.any():
            return None
        family, names = None, []
        if find_spec("igraph"):
            from nextpour.flavour.network import group_beers

            grouping = group_beers(space, seed=seed)
            family, names = grouping.family, grouping.names
        # Among several reviews, a note that only one has is a whim.
        agreed = space.mentions >= np.where(space.reviews > 3, 2, 1)[:, None]
        tastes = space.strengths * (agreed & space.is_taste)
        top = np.argsort(-tastes, axis=1)[:, :_KEPT_NOTES]
        said = space.mentions.sum(axis=1)
        return cls(
            vectors=space.vectors,
            trust=said / (said + _HALF_TRUSTED),
            vocabulary=space.notes,
            weights=space.weights,
            axes=space.axes,
            top_notes=top.astype(np.int16),
            top_strengths=np.take_along_axis(tastes, top, axis=1),
            family=family,
            family_names=names,
        )

    def take(self, beers: Ints) -> Self:
        """The profiles at these positions. At -1 is a beer of which nothing was written."""

        def taken(rows: Array, blank: int = 0) -> Array:
            return np.concatenate([rows, np.full((1, *rows.shape[1:]), blank, rows.dtype)])[beers]

        return replace(
            self,
            vectors=taken(self.vectors),
            trust=taken(self.trust),
            top_notes=taken(self.top_notes),
            top_strengths=taken(self.top_strengths),
            family=None if self.family is None else taken(self.family, -1),
        )

    def embed(self, texts: Sequence[str | None]) -> Floats:
        """A row like those of `vectors` for each description."""
        return unit_rows(self._strengths(texts) @ self.axes)

    def notes(self, beer: int, top: int = 5) -> list[str]:
        """The beer's most distinctive tasting notes."""
        return [self.vocabulary[note] for note in self._notes_of(beer)][:top]

    def notes_in(self, text: str | None) -> list[str]:
        """The tasting notes that a description or a wish mentions, the most distinctive first."""
        found = sorted(self._columns_in(text), key=lambda note: -self.weights[note])
        return [self.vocabulary[note] for note in found if self._is_shown(note)]

    def shared_notes(self, first: int, second: int, top: int = 4) -> list[str]:
        """The notes that both beers have, the strongest first."""
        ours, theirs = self._notes_of(first), self._notes_of(second)
        both = sorted(ours.keys() & theirs.keys(), key=lambda n: (-ours[n] * theirs[n], n))
        return [self.vocabulary[note] for note in both[:top]]

    def likeness(self, beer: int) -> Floats:
        """How much each beer tastes like `beer`, up to 1. Little-described beers score less."""
        return np.asarray(self.vectors @ self.vectors[beer] * np.sqrt(self.trust))

    def search(self, words: str) -> Floats | None:
        """How well each beer fits `words`, up to 1. None if they hold no known note.

        Half comes from the beer's place in flavour space, and half from having the very notes.
        """
        wanted = self._strengths([words])
        if not wanted.any():
            return None
        near = self.vectors @ unit_rows(wanted @ self.axes)[0]
        named = (wanted[0][self.top_notes] * self.top_strengths).sum(axis=1)
        return np.asarray((near + named) / 2 * self.trust)

    def family_name(self, beer: int) -> str | None:
        if self.family is None or self.family[beer] < 0:
            return None
        name = self.family_names[int(self.family[beer])]
        # A file of the first release may name a family by unlisted words.
        words = (word for word in name.partition(" (")[0].split(", ") if word in self._column)
        return name if all(word in lexicon().section for word in words) else None

    def arrays(self) -> dict[str, Array]:
        names = ("vectors", "trust", "weights", "axes", "top_notes", "top_strengths")
        arrays = {name: getattr(self, name) for name in names}
        arrays["vocabulary"] = _packed(self.vocabulary)
        if self.family is not None:
            arrays |= {"family": self.family, "family_names": _packed(self.family_names)}
        return arrays

    @classmethod
    def restore(cls, stored: Stored, beer_count: int) -> Self:
        vocabulary = _unpacked(stored, "vocabulary")
        axes = stored.floats("axes", len(vocabulary), None)
        top_notes = stored.indices("top_notes", beer_count, None, below=len(vocabulary))
        family, names = None, []
        if "family" in stored:
            names = _unpacked(stored, "family_names")
            family = stored.indices("family", beer_count, below=len(names), least=-1)
        trust = stored.floats("trust", beer_count)
        stored.require((trust >= 0).all(), "trust")
        return cls(
            vectors=stored.floats("vectors", beer_count, axes.shape[1]),
            trust=trust,
            vocabulary=vocabulary,
            weights=stored.floats("weights", len(vocabulary)),
            axes=axes,
            top_notes=top_notes,
            top_strengths=stored.floats("top_strengths", *top_notes.shape),
            family=family,
            family_names=names,
        )

    @cached_property
    def _column(self) -> dict[str, int]:
        return {note: place for place, note in enumerate(self.vocabulary)}

    def _columns_in(self, text: str | None) -> list[int]:
        terms = dict.fromkeys(lexicon().terms_in(text)) if text else {}
        keys = (term if term in self._column else digest(term) for term in terms)
        return [self._column[key] for key in keys if key in self._column]

    def _is_shown(self, note: int) -> bool:
        """Only listed tastes are: any other word of a review could be a person's name."""
        return lexicon().section.get(self.vocabulary[note]) == "taste"

    def _strengths(self, texts: Sequence[str | None]) -> Floats:
        mentioned = np.zeros((len(texts), len(self.vocabulary)), np.float32)
        for row, text in enumerate(texts):
            mentioned[row, self._columns_in(text)] = 1
        return unit_rows(mentioned * self.weights)

    def _notes_of(self, beer: int) -> dict[int, float]:
        pairs = zip(self.top_notes[beer].tolist(), self.top_strengths[beer].tolist(), strict=True)
        return {note: strength for note, strength in pairs if strength > 0 and self._is_shown(note)}


def _packed(words: list[str]) -> Array:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def _unpacked(stored: Stored, name: str) -> list[str]:
    return stored.indices(name, None, below=256).tobytes().decode(errors="replace").split("\n")
