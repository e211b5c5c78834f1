"""Which words of a wish belong together, and which of them "not", "too" and "but" turn."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from nextpour.beer.words import BROAD, weight
from nextpour.drinker.wish_words import CONTENT, Word

_DEGREES = ("very", "slightly", "more", "most")


@dataclass
class Clause:
    liked: bool
    joiner: str = "stop"  # the role of the word before it
    hedge: str = ""
    allergy: bool = False
    asked: bool = False  # after "I like" or the like
    words: list[Word] = field(default_factory=list)


def clauses_of(words: list[Word], liked: bool, strict: bool) -> list[Clause]:
    """A clause for each preference. It is `liked` unless its words say otherwise."""
    clauses = _joined(_clauses(words, liked))
    return list(_apart(clauses)) if strict else clauses


def _clauses(words: list[Word], liked: bool) -> list[Clause]:
    """Runs of words between the grammar, each either liked or not."""
    clauses, degree, judged = [Clause(liked)], "", None
    for at, word in enumerate(words):
        last = clauses[-1]
        if word.role in (*CONTENT, "than"):
            last.words.append(word._replace(degree=word.degree or degree))
            degree = ""
        elif word.role == "free" and last.words:  # "nut-free"
            clauses += [
                Clause(False, allergy=True, words=[last.words.pop()]),
                Clause(last.liked, "and"),
            ]
        elif word.role in ("not", "allergic"):
            clauses.append(Clause(False, allergy=word.role == "allergic"))
        elif word.role == "is":
            judged = last if last.words and words[at - 1].text not in ("that", "which") else None
        elif word.role == "verdict":
            _condemn(clauses, words[at + 1], liked)
        elif word.role == "less":
            if last is judged and word.text == "too":  # "stouts are too heavy"
                _turn(clauses)
            hedge = "not too" if word.text in ("too", "overly") else word.text
            clauses.append(Clause(False, hedge=hedge))
        elif word.role in _DEGREES:
            degree = word.role if last.liked else ""
        elif word.role == "want" and not last.words:
            last.asked = True
        elif (side := _side_after(word, last, liked, words[at + 1 :])) is not None:
            hedge = last.hedge if word.role == "or" else ""
            joiner = word.role if last.words else last.joiner
            clauses.append(Clause(side, joiner, hedge, last.allergy and not side))
    return [clause for clause in clauses if clause.words]


def _condemn(clauses: list[Clause], following: Word, liked: bool) -> None:
    """For "sours are gross" and "sours? yuck", but not "nothing gross" or "a nasty stout"."""
    if clauses[-1].liked and (clauses[-1].words or following.role not in CONTENT):
        _turn(clauses)
        clauses.append(Clause(liked))


def _turn(clauses: list[Clause]) -> None:
    """Make a dislike of what was just named, which may be a list."""
    for clause in reversed([clause for clause in clauses if clause.words]):
        if clause.asked:
            return
        clause.liked = False
        if clause.joiner not in ("and", "or"):
            return


def _side_after(word: Word, last: Clause, liked: bool, rest: list[Word]) -> bool | None:
    """Whether what follows this word of grammar is liked. None if the clause just goes on."""
    match word.role:
        case "except":
            return not liked
        case "or" if last.words:
            return last.liked
        case "and" if last.words:  # "no stouts and porters", but "not too bitter and fruity"
            return liked if last.hedge else last.liked
        case "but":
            return liked
        case "stop":  # "no stouts, porters or sours"
            following = next((w.role for w in rest if w.role not in (*CONTENT, "stop")), "")
            return liked and (last.liked or bool(last.hedge) or following != "or")
        case "want" | "like" if last.words and not last.liked:
            return liked
    return None


def _joined(clauses: list[Clause]) -> list[Clause]:
    """One clause for "dark and strong", and two for "stouts and sours" or "stout under 6%"."""
    joined: list[Clause] = []
    one_strength = sum(word.role == "strength" for c in clauses for word in c.words) == 1
    for clause in clauses:
        before = next((other for other in reversed(joined) if other.liked), None)
        if before and clause.liked and _continues(before, clause):
            before.words += [Word("", clause.joiner, "filler"), *clause.words]
        else:
            joined.append(clause)
    for clause in list(joined) if one_strength else ():
        if clause.liked and (stated := [w for w in clause.words if w.role == "strength"]):
            clause.words.remove(stated[0])
            joined.append(Clause(True, words=stated))
    return joined


def _apart(clauses: list[Clause]) -> Iterator[Clause]:
    """Things to avoid are safer apart: "peanuts soy" is two. "Coffee stout" is still one."""
    for clause in (one for one in clauses if not one.liked):
        words, start = clause.words, 0
        for at in range(1, len(words)):
            before, word = words[at - 1 : at + 1]
            describes = before.role == "quality" or word.is_noun
            if not (describes or before.role == word.role == "unknown"):
                yield replace(clause, words=words[start:at])
                start = at
        yield replace(clause, words=words[start:])


def _continues(before: Clause, clause: Clause) -> bool:
    had_noun, has_noun = (any(word.is_noun for word in one.words) for one in (before, clause))
    if clause.joiner == "but":
        return not (had_noun and has_noun)
    last = before.words[-1]
    listing = weight(last.meaning) >= BROAD and (has_noun or last.text.endswith("s"))
    return clause.joiner == "and" and not had_noun and not listing
