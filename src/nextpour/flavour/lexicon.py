"""From text to words, and from words to tasting notes."""

import hashlib
import html
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

STOPS = '.,:!?()"\n'
"""Marks that no phrase runs across."""

_TAG = re.compile(r"</?[a-z]+")
_WORD_OR_STOP = re.compile(rf"[^\W_]+|[{re.escape(STOPS)}]")
_ACCENT = re.compile("[\u0300-\u036f]")
_STROKED = str.maketrans("łøđ", "lod")
_SHORTEST_STEM = 3
# "t" is the end of "isn't".
_NEGATIONS = frozenset(
    {"no", "not", "t", "without", "kein", "keine", "nicht", "ohne", "geen", "sans"}
)
_DEGREES = frozenset({"too", "overly", "real", "much", "very", "really"})  # "not too sweet"


def words_in(text: str) -> list[str]:
    """The words and stops of `text`, without case, accents or HTML."""
    if "&" in text:
        text = html.unescape(html.unescape(text))  # some dumps were escaped twice
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_STROKED)
    text = text.lower()
    return _WORD_OR_STOP.findall(_TAG.sub(" ", text) if "<" in text else text)


def digest(word: str) -> str:
    """What is kept of a word that is no listed note, since it could be a person's name."""
    return "#" + hashlib.blake2b(word.encode(errors="replace"), digest_size=6).hexdigest()


@dataclass(frozen=True)
class Lexicon:
    """The listed notes, and the words and two-word phrases that stand for them."""

    section: dict[str, str]  # note -> taste, look or kind
    forms: dict[str, str]  # form -> note
    stems: dict[str, list[tuple[str, str]]]  # first letters -> (stem, note), longest first
    leads: frozenset[str]  # words whose meaning depends on the next

    def note(self, form: str) -> str | None:
        if found := self.forms.get(form) or self.forms.get(form.removesuffix("s")):
            return found
        for stem, note in self.stems.get(form[:_SHORTEST_STEM], ()):
            if form.startswith(stem) and (" " in stem) == (" " in form):
                return note
        return None

    def terms_in(self, text: str) -> list[str]:
        """The words of `text`, with listed ones as their notes, and without what it denies."""
        words, terms, denied = words_in(text)[::-1], [], False
        while words:
            word = words.pop()
            if word in _NEGATIONS or word in _DEGREES:
                denied |= word in _NEGATIONS
                continue
            phrase = self.note(f"{word} {words[-1]}") if words and word in self.leads else None
            if phrase:
                words.pop()
            if not denied:
                terms.append(phrase or self.note(word) or word)
            denied = False
        return terms

    def notes_in(self, text: str) -> list[str]:
        if text.isascii() and text.isalnum():  # as are most pieces of reviews
            return [note] if (note := self.note(text.lower())) else []
        return [term for term in self.terms_in(text) if term in self.section]

    def is_taste(self, term: str) -> bool:
        """Whether `term` is no colour and no kind of beer."""
        return self.section.get(term, "taste") == "taste"


@cache
def lexicon() -> Lexicon:
    section, forms, heading = {}, {}, ""
    for line in files(__package__).joinpath("notes.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif line and not line.startswith("#"):
            for entry in line.split(";"):
                note, _, others = entry.strip().partition(":")
                section[note] = heading
                for form in [note.lower().replace("-", " "), *others.split()]:
                    forms[form.replace("_", " ")] = note
    stems = defaultdict(list)
    for form in sorted((form for form in forms if form.endswith("*")), key=len, reverse=True):
        stems[form[:_SHORTEST_STEM]].append((form[:-1], forms[form]))
    leads = {form.split()[0] for form in forms if " " in form}
    return Lexicon(section, forms, dict(stems), _NEGATIONS | _DEGREES | leads)
