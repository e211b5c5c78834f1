"""The arrays that the kernels take and fill. Beers are numbered by rank, with the head first."""

from typing import NamedTuple

from nextpour.arrays import Array, Floats, Ints

# One integer holds a count of people under a sum of their weights, so one addition does for both.
COUNT_BITS, WEIGHT_UNIT = 28, 4096
FLOOR = 0.15  # what the most popular beer starts from, where the best linked one has 1


class Incidence(NamedTuple):
    """Who had what, by user and by beer."""

    user_start: Ints
    beer: Ints  # ascending for each user
    beer_start: Ints
    user: Ints
    entry: Ints  # where each of a beer's users has it in `beer`


class Graph(NamedTuple):
    """How far having one beer, the row, leads to another."""

    dense: Array  # int8, within the head
    unit: Floats  # what 1 is worth in each of its rows
    start: Ints  # the other pairs, as a sparse matrix
    beer: Ints
    weight: Floats


class Offer(NamedTuple):
    """What is the same for every drinker."""

    share: Floats  # popularity, where the most popular beer has 1
    unlinked: Floats  # the part of that from which no links were learned
    boost: Floats  # for being in fashion; 0 for a beer that may not be offered
    pool: Ints  # beers outside the head that are always considered
    groups: Ints  # two rows: each beer's style and brewery, numbered together
    group_share: Floats  # of all that people have had
    eras: Floats  # for the head: each beer's popularity in each era, over its usual


class Histories(NamedTuple):
    """A row for each drinker."""

    start: Ints
    beer: Ints  # or -1 for one that is not in the catalogue
    weight: Floats
    recency: Floats  # 0 for all but the latest few
    again: Floats  # the pull of having it once more, where the best link has 1
    groups: Ints
    eras: Floats  # a row for each drinker: the share of their beers in each; none without times
    closed_start: Ints  # the beers that they may not be offered
    closed: Ints


class Signals(NamedTuple):
    """A row for each drinker and a column for each of their candidates."""

    beer: Ints  # -1 where there are too few
    link: Floats  # where the best linked beer that they have not had has 1
    recent: Floats  # likewise, from their latest beers
    era: Floats  # its popularity in their time, over its usual
    counts: Floats  # two such tables: their beers of its style, and of its brewery
