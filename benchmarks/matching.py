"""How well beers are matched by name, and styles guessed from names. See docs/styles.md.

The beers are the real drinkers', and Untappd's ids are the truth. The shortened names are
generated, by rules that share nothing with the matcher. While changing the matcher, run
`python -m benchmarks.matching`: it measures eight other drinkers than the three who are kept apart.
"""

import random
import re
import time
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

import polars as pl

from benchmarks.harness import best_of, print_table, real_data
from nextpour.beer.drink import Drink
from nextpour.beer.matching import NO_MATCH, Matcher, drinks_of
from nextpour.beer.names import brewery_key, is_generic, name_key
from nextpour.beer.styles import guess_style, place, vocabulary
from nextpour.reading.history import read_history
from nextpour.reading.menus.read import read_menu

DEVELOPMENT, KEPT_APART = "abcdefgi", "hjk"
FOLDS = 5  # each fifth of a drinker's beers is in turn new to them, and the rest their history

COMPANY = re.compile(
    r"\b(the|brew\w*|\w*brauerei|\w*brouwerij|brasserie|bryggeri\w*|birrificio|cervecer[ií]a|browar"
    r"|pivovar|craft|beers?|ales?|works|company|co|ltd|inc|llc|gmbh)\b\.?",
    re.IGNORECASE,
)
STYLE = (
    r"(?:(?:india|pale|imperial|double|session|hazy|american|english|belgian|amber|brown|red|golden"
    r"|blonde|oatmeal|milk|wheat|sour|west coast|new england|hard) )*"
    r"(?:ale|beer|ipa|dipa|neipa|apa|lager|pils|pilsner|stout|porter|saison|gose|bitter|cider|wheat"
    r"|hefeweizen|witbier|kölsch|sour|seltzer|tripel|dubbel|bock|barleywine)"
)
BRACKETS = re.compile(r"\s*[(\[][^)\]]*[)\]]")
JOINTS = (" / ", " x ", " & ")
SHORTHAND = {
    "(double|imperial) (ipa|india pale ale)": "DIPA",
    "new england ipa": "NEIPA",
    "india pale ale": "IPA",
    "american pale ale": "APA",
    "pale ale": "Pale",
    "pilse?ner": "Pils",
    "hefeweizen": "Hefe",
    "witbier": "Wit",
    "barrel[- ]aged": "BA",
    "double dry[- ]hopped": "DDH",
    "imperial": "Imp.",
    "chocolate": "Choc",
    "and": "&",
}
Rule = Callable[[Drink, random.Random], str]


def without_brackets(drink: Drink, _: random.Random) -> str:
    return BRACKETS.sub("", drink.name)


def one_of_two_names(drink: Drink, chance: random.Random) -> str:
    """'Kozel Černý / Dark' is 'Kozel Černý' or 'Kozel Dark'."""
    first, slash, second = BRACKETS.sub("", drink.name).partition(" / ")
    if not slash:
        return drink.name
    return chance.choice([first, " ".join([*first.split()[: -len(second.split())], second])])


def without_subtitle(drink: Drink, _: random.Random) -> str:
    """A series goes before a colon, and a description after a dash."""
    return re.sub(rf"^[^:]*: (?!{STYLE}$)| [-–] {STYLE}$", "", drink.name, flags=re.IGNORECASE)


def without_style(drink: Drink, _: random.Random) -> str:
    if re.fullmatch(STYLE, drink.name, re.IGNORECASE):
        return drink.name
    return re.sub(rf"(?<=\w) {STYLE}$", "", drink.name, flags=re.IGNORECASE)


def without_praise(drink: Drink, _: random.Random) -> str:
    words = r"\b(the|premium|original|classic|traditional|organic|trappiste?|style)\b ?"
    return re.sub(words, "", drink.name, flags=re.IGNORECASE)


def with_shorthand(drink: Drink, _: random.Random) -> str:
    name = drink.name
    for long, short in SHORTHAND.items():
        name = re.sub(rf"\b{long}\b", short, name, flags=re.IGNORECASE)
    return name


def with_style(drink: Drink, _: random.Random) -> str:
    noun = re.search(r"\b(IPA|Stout|Porter|Lager|Pilsner|Pale Ale|Saison|Sour|Cider)", drink.style)
    says_one = re.search(rf"\b{STYLE}\b", drink.name, re.IGNORECASE)
    return f"{drink.name} {noun[0]}" if noun and not says_one else drink.name


def with_serving(drink: Drink, chance: random.Random) -> str:
    return chance.choice(["{} (Cask)", "{} Nitro", "Nitro {}", "{} - Keg"]).format(drink.name)


def first_words(drink: Drink, _: random.Random) -> str:
    words = drink.name.split()
    return " ".join(words[:3]) if len(words) > 4 else drink.name


def initials(drink: Drink, _: random.Random) -> str:
    words = drink.name.split()
    fits = len(words) in (3, 4) and all(word.istitle() and word.isalpha() for word in words)
    return "".join(word[0] for word in words) if fits else drink.name


def with_slip(drink: Drink, chance: random.Random) -> str:
    long = list(re.finditer(r"[A-Za-z]{6,}", drink.name))
    if not long:
        return drink.name
    word = chance.choice(long)
    at = chance.randrange(word.start() + 1, word.end())
    return drink.name[:at] + drink.name[at + 1 :]


# Each rule, with the chance that a bar applies it where it can.
RULES: dict[Rule, float] = {
    one_of_two_names: 0.9,
    without_brackets: 0.8,
    without_subtitle: 0.6,
    without_praise: 0.6,
    without_style: 0.5,
    first_words: 0.15,
    initials: 0.03,
    with_shorthand: 0.6,
    with_style: 0.25,
    with_slip: 0.04,
    with_serving: 0.05,
}


def plain_brewery(brewery: str) -> str:
    return " ".join(COMPANY.sub("", BRACKETS.sub("", brewery)).split()).strip("&+,. ") or brewery


def short_brewery(drink: Drink, others: list[str], chance: random.Random) -> str:
    """Mostly without 'Brewing Co.'; at times in full, as one long word, or with a partner."""
    plain, draw = plain_brewery(drink.brewery), chance.random()
    if draw < 0.15:
        return drink.brewery
    if draw < 0.35:
        words = plain.split()
        return chance.choice([word for word in (words[0], words[-1]) if len(word) > 6] or [plain])
    if draw < 0.39:
        pair = chance.sample([plain, plain_brewery(chance.choice(others))], 2)
        return chance.choice(JOINTS).join(pair)
    return plain


def as_a_bar_writes(drink: Drink, others: list[str], chance: random.Random) -> Drink:
    for rule, share in RULES.items():
        if chance.random() < share:
            drink = drink._replace(name=rule(drink, chance).strip() or drink.name)
    name, brewery, abv = drink.name, short_brewery(drink, others, chance), drink.abv
    if chance.random() < 0.3:
        name, brewery = (
            re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFD", text)).upper()
            for text in (name, brewery)
        )
    if abv and chance.random() < 0.15:  # recipes drift, and boards round
        abv = round(abv + chance.choice([-0.3, -0.2, -0.1, 0.1, 0.2, 0.3]), 1)
    style = place(drink.style)
    return Drink(None, name, brewery, style and chance.choice(style.lineage).name, abv)


def apart(drink: Drink) -> Drink:
    """Beside its brewery, a name does not repeat it."""
    return drink._replace(name=drink.name.removeprefix(drink.brewery + " "))


def run_in(drink: Drink) -> Drink:
    said = drink.name.lower().startswith(drink.brewery.lower())
    name = drink.name if said else f"{drink.brewery} {drink.name}"
    return drink._replace(name=name, brewery=None)


def bare(drink: Drink) -> Drink:
    return drink._replace(style=None, abv=None)


def no_brewery(drink: Drink) -> Drink | None:
    """No bar offers just 'IPA' from a brewery that it does not name."""
    is_style = re.fullmatch(STYLE, drink.name, re.IGNORECASE)
    return None if is_style else drink._replace(brewery=None)


LAYOUTS: dict[str, Callable[[Drink], Drink | None]] = {
    "Brewery, name, style and strength": apart,
    "Brewery and name": lambda drink: bare(apart(drink)),
    "Brewery run into the name, and strength": lambda drink: run_in(drink)._replace(style=None),
    "Brewery run into the name": lambda drink: bare(run_in(drink)),
    "Name, style and strength": no_brewery,
    "Name alone": lambda drink: no_brewery(bare(drink)),
}


def beers_of(drinker: str) -> pl.DataFrame:
    rows = read_history(real_data() / "drinkers" / f"{drinker}.csv").rows
    return rows.unique("beer", keep="first", maintain_order=True).drop_nulls(["brewery", "style"])


def trials(beers: pl.DataFrame) -> Iterator[tuple[Matcher, Drink, Drink, str]]:
    """A history, one of the drinker's beers, its listing, and how it stands to the history.

    Each beer is asked for twice: once where it was had, and once where it is new.
    """
    chance = random.Random(0)
    drinks, others = drinks_of(beers), beers["brewery"].to_list()
    folds = [chance.randrange(FOLDS) for _ in drinks]
    for new in range(FOLDS):
        history = beers.filter([fold != new for fold in folds])
        matcher, known = Matcher(history), set(map(brewery_key, history["brewery"]))
        for drink, fold in zip(drinks, folds, strict=True):
            if fold == new:
                group = "sibling" if brewery_key(drink.brewery) in known else "stranger"
                yield matcher, drink, as_a_bar_writes(drink, others, chance), group
            elif fold == (new + 1) % FOLDS:
                yield matcher, drink, as_a_bar_writes(drink, others, chance), "had"


def undated(drink: Drink) -> tuple[str, str]:
    """Equal for the vintages of one beer, and for a beer that Untappd lists twice."""
    return brewery_key(drink.brewery), name_key(re.sub(r"\b(19|20)\d\d\b", "", drink.name))


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}"


def matching(drinkers: list[pl.DataFrame]) -> None:
    telling = [f"{layout} (not generic)" for layout in LAYOUTS if layout.startswith("Name")]
    counts: dict[str, Counter[str]] = {key: Counter() for key in (*LAYOUTS, "All six", *telling)}
    for matcher, drink, listed, group in (trial for beers in drinkers for trial in trials(beers)):
        for layout, written in LAYOUTS.items():
            if (asked := written(listed)) is None:
                continue
            row, maker = matcher.find(asked), matcher.brewery_of(asked)
            is_right = None if row == NO_MATCH else matcher[row].beer == drink.beer
            outcome = [group, f"{group} {is_right}"]
            if group != "had" and is_right is False and undated(matcher[row]) != undated(drink):
                outcome.append("no vintage")
            if not any(
                joint in listed.brewery.lower() for joint in JOINTS
            ):  # a partner may be known
                right = maker and brewery_key(maker) == brewery_key(drink.brewery)
                outcome += [f"{group} alone", f"{group} brewery {right}"]
            if layout.startswith("Name") and not is_generic(asked.name):
                counts[f"{layout} (not generic)"].update(outcome)
            counts[layout].update(outcome)
            counts["All six"].update(outcome)
    first = counts[next(iter(LAYOUTS))]
    print(
        f"{first['had']:,} beers that were had, {first['sibling']:,} new ones from their breweries "
        f"and {first['stranger']:,} from other breweries."
    )
    print_table(
        [
            "The menu gives",
            "Had, and found",
            "Had, and taken for another",
            "New, and taken for one that was had",
            "The same, among beers of known breweries",
            "New, and taken for more than another vintage",
        ],
        (
            [
                layout,
                share(n["had True"], n["had"]),
                share(n["had False"], n["had"]),
                share(n["sibling False"] + n["stranger False"], n["sibling"] + n["stranger"]),
                share(n["sibling False"], n["sibling"]),
                share(n["no vintage"], n["sibling"] + n["stranger"]),
            ]
            for layout, n in counts.items()
        ),
    )
    print_table(
        [
            "A new beer's menu gives",
            "Known brewery recognised",
            "New brewery taken for a known one",
        ],
        (
            [
                layout,
                share(n["sibling brewery True"], n["sibling alone"]),
                share(n["stranger brewery False"], n["stranger alone"]),
            ]
            for layout, n in list(counts.items())[:4]
        ),
    )


def real_wording() -> None:
    """A bar's own list, with its ids withheld, against every drinker's beers."""
    beers = pl.concat(map(beers_of, sorted(DEVELOPMENT + KEPT_APART)))
    matcher, had = Matcher(beers.unique("beer", maintain_order=True)), set(beers["beer"])
    counts: Counter[tuple[bool, bool | None]] = Counter()
    for drink in read_menu(real_data() / "menus" / "untappd-venue.json").records:
        row = matcher.find(drink._replace(beer=None))
        counts[drink.beer in had, None if row == NO_MATCH else matcher[row].beer == drink.beer] += 1
    print_table(
        ["A bar's beers", "Matched to themselves", "Matched to another id", "Not matched"],
        (
            [label, *(counts[was_had, outcome] for outcome in (True, False, None))]
            for label, was_had in (("Had by someone", True), ("Had by no one", False))
        ),
    )


def guessing(drinkers: list[pl.DataFrame]) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for drink in drinks_of(pl.concat(drinkers).unique("beer")):
        if true := place(drink.style):
            counts["Any"]["beers"] += 1
            if guess := guess_style(drink.name, drink.abv):
                for key in ("Any", guess.family.name):
                    counts[key].update(
                        guesses=1, family=guess.family is true.family, kind=guess.kind == true.kind
                    )
    print(f"\n{counts['Any']['beers']:,} beers have a known style.")
    families = [style.name for style in vocabulary().values() if style.name in counts]
    print_table(
        ["Family guessed from the name", "Guesses", "Right family", "Right kind of drink"],
        (
            [key, f"{n['guesses']:,}", *(share(n[k], n["guesses"]) for k in ("family", "kind"))]
            for key in (*families, "Any")
            if (n := counts[key])
        ),
    )


def speed(_: float) -> None:
    beers = max(map(beers_of, KEPT_APART), key=len)
    reviews = pl.scan_parquet(real_data() / "reviews" / "snap-no-users.parquet")
    catalogue = reviews.select(Drink._fields[:5]).unique("beer").sort("beer").collect()
    listed = [run_in(listing) for *_, listing, group in trials(beers) if group == "had"]
    rows = []
    for known in (beers, catalogue):
        first = best_of(3, lambda known=known: Matcher(known).find(listed[0]))
        matcher = Matcher(known)
        matcher.match(listed[:100])
        started = time.perf_counter()
        matcher.match(listed[100:])
        each = (time.perf_counter() - started) / len(listed[100:])
        rows.append([f"{known.height:,}", f"{first * 1e3:.0f} ms", f"{each * 1e5:.0f} ms"])
    print_table(["Known beers", "Indexing", "Looking up 100 drinks"], rows)


def names(_: float) -> None:
    matching(list(map(beers_of, KEPT_APART)))
    real_wording()


def styles(_: float) -> None:
    guessing(list(map(beers_of, KEPT_APART)))
    lists = sorted((real_data() / "styles").iterdir())
    listed = {path.stem: path.read_text(encoding="utf-8").splitlines() for path in lists}
    print_table(
        ["List of styles", "Placed in the tree"],
        ([site, f"{sum(map(bool, map(place, s)))} of {len(s)}"] for site, s in listed.items()),
    )


PARTS = names, styles, speed

if __name__ == "__main__":
    matching(list(map(beers_of, DEVELOPMENT)))
    guessing(list(map(beers_of, DEVELOPMENT)))
