"""Which words of a wish belong together, and which of them "not", "too" and "but" turn."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

from nextpour.beer.words import BROAD, weight
from nextpour.drinker.wish_vocabulary import hints, table
from nextpour.drinker.wish_words import CONTENT, Word

_DEGREES = ("very", "slightly", "more", "most", "least")
_COMPARING = ("less", "not as", "not so", "not quite as", "not quite so")
_DENYING_A_VERDICT = ("isnt", "arent", "wasnt", "werent")


@dataclass
class Clause:
    liked: bool
    joiner: str = "stop"  # the role of the word before it
    hedge: str = ""
    allergy: bool = False
    asked: bool = False  # after "I like" or the like
    likened: bool = False  # after "similar to" or the like
    aside: bool = False  # after "I used to" or "my friend"
    denial: str = ""  # the word that made it a dislike
    words: list[Word] = field(default_factory=list)


def clauses_of(words: list[Word], liked: bool, strict: bool) -> list[Clause]:
    """A clause for each preference. It is `liked` unless its words say otherwise."""
    clauses = _clauses(words if strict else list(_without_dishes(words)), liked)
    if strict:
        return list(_apart(_joined(clauses)))
    clauses, hinted = _hints_apart(_without_asides(clauses))
    return _joined(_compared(clauses)) + hinted


def _without_dishes(words: list[Word]) -> Iterator[Word]:
    """In "spicy wings" and "the wings are spicy", it is not the drink that is to be spicy."""
    eating = described = False
    for word, following in zip(words, [*words[1:], words[-1]], strict=True):
        if word.role in ("quality", "note", "style") and not word.is_noun:
            before_dish = following.role == "hint" and following.text in table("food")
            word = Word(word.text, word.shown, "unknown") if described or before_dish else word
        if word.role in ("stop", "but", "want"):
            eating = described = False
        eating |= word.role == "hint" and word.text in table("food")
        described |= eating and word.role == "is" and word.text != "was"
        described &= word.role in ("is", "very", "unknown", "slightly")
        yield word


def _clauses(words: list[Word], liked: bool) -> list[Clause]:
    """Runs of words between the grammar, each either liked or not."""
    clauses, degree, judged = [Clause(liked)], "", None
    for at, word in enumerate(words):
        last = clauses[-1]
        if word.is_setting and last.words and not last.liked and words[at - 1].role == "filler":
            clauses.append(Clause(liked, words=[word]))  # "nothing heavy with my curry"
        elif word.role in (*CONTENT, "than"):
            last.words.append(word._replace(degree=word.degree or degree))
            degree = ""
        elif word.role == "free" and last.words:  # "nut-free"
            clauses += [
                Clause(False, allergy=True, words=[last.words.pop()]),
                Clause(last.liked, "and"),
            ]
        elif word.role in ("not", "hate", "allergic"):
            _deny(clauses, words, at, liked)
        elif word.role == "is":
            judged = last if last.words and words[at - 1].text not in ("that", "which") else None
        elif word.role == "verdict":
            _condemn(clauses, words[at + 1], liked)
        elif word.role == "less":
            _hedge(clauses, word, judging=last is judged)
        elif word.role in _DEGREES:
            degree = word.role if last.liked else ""
        elif word.role == "aside" or (word.role in ("want", "like") and not last.words):
            last.aside |= word.role == "aside"
            last.asked |= word.role == "want"
            last.likened |= word.role == "like"
        elif (side := _side_after(word, last, liked, words[at + 1 :])) is not None:
            hedge = last.hedge if word.role == "or" else ""
            joiner = word.role if last.words else last.joiner
            clauses.append(Clause(side, joiner, hedge, last.allergy and not side))
    return [clause for clause in clauses if clause.words]


def _hedge(clauses: list[Clause], word: Word, judging: bool) -> None:
    if judging and word.text == "too":  # "stouts are too heavy"
        _turn(clauses)
    clauses.append(Clause(False, hedge="not too" if word.text in ("too", "overly") else word.text))


def _deny(clauses: list[Clause], words: list[Word], at: int, liked: bool) -> None:
    """Start a dislike, unless the word undoes a denial or judges what came before it."""
    last, word = clauses[-1], words[at]
    relative = words[at - 1].text in ("that", "thats", "which")
    undoes = word.role == "hate" or (relative and word.role == "not")
    if liked and undoes and last.denial not in ("", "no") and not last.words:
        clauses.append(Clause(True, asked=True))  # "I don't hate", "nothing that isn't"
        return
    rest = [w.role for w in takewhile(lambda w: w.role not in ("stop", "but"), words[at + 1 :])]
    judges = word.text in _DENYING_A_VERDICT or word.role == "hate" or rest[:1] == ["like"]
    if judges and last.words and not relative and not {*rest} & {*CONTENT, "verdict", "less"}:
        _turn(clauses)  # "stouts aren't great", "sours I don't like"
    denial = word.text if word.role == "not" else ""
    clauses.append(Clause(False, allergy=word.role == "allergic", denial=denial))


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


def _without_asides(clauses: list[Clause]) -> list[Clause]:
    """What "my friend likes" gives way to what is asked for after it."""
    for at, clause in enumerate(clauses):
        later = (c for c in clauses[at + 1 :] if c.liked and (c.asked or c.joiner == "but"))
        asked = (w for c in later for w in c.words if w.role != "unknown" and w.degree != "more")
        if clause.aside and clause.liked and any(asked):
            kept = ("diet", "strength")  # "my wife is vegan" still holds
            clause.words = [
                w if w.role in kept else Word("", w.shown, "unknown") for w in clause.words
            ]
    return clauses


def _hints_apart(clauses: list[Clause]) -> tuple[list[Clause], list[Clause]]:
    """A clause for each hint and price: "a cheap stout with my pie" is first of all a stout."""
    apart = []
    for clause in clauses:
        kinds = () if clause.allergy else ("hint", "price")
        apart += [replace(clause, words=[w]) for w in clause.words if w.role in kinds]
        clause.words = [word for word in clause.words if word.role not in kinds]
    # "Pepperoni pizza" is one hint.
    distinct = {(c.liked, hints().get(c.words[0].text, c.words[0].text)): c for c in apart}
    return [clause for clause in clauses if clause.words], list(distinct.values())


def _compared(clauses: list[Clause]) -> list[Clause]:
    """To want "less bitter" is a dislike, unless there is a drink to be less bitter than."""
    for before, clause in zip([Clause(False), *clauses], clauses, strict=False):
        first, kinds = clause.words[0], [word.role for word in clause.words]
        named = before.liked and any(w.beer or (before.likened and w.is_noun) for w in before.words)
        than = "than" in kinds and any(word.is_noun for word in clause.words)
        if clause.hedge in _COMPARING and first.is_graded and (than or (named and len(kinds) == 1)):
            clause.liked, clause.hedge, clause.words[0] = True, "", first._replace(degree="less")
        if named and clause.words[0].degree in ("more", "less") and "than" not in kinds:
            clause.joiner = "but"  # "like Guinness, only sweeter"
    return clauses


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
    if any(word.role == "than" for word in before.words) and had_noun:
        return False
    if all(word.role == "unknown" for word in before.words):
        return False
    if clause.joiner == "but":
        return not (had_noun and has_noun)
    last = before.words[-1]
    listing = weight(last.meaning) >= BROAD and (has_noun or last.text.endswith("s"))
    return clause.joiner == "and" and not had_noun and not listing
