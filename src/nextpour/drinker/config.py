"""The figures of the taste model that are set by hand."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TasteConfig:
    """Ratings are in stars out of 5.

    Each figure is a round number from the flat part of the error that
    `scripts.fit_prior --check` measures.
    """

    typical_score: float = 3.7  # an ordinary crowd score
    unknown_style_score: float = 3.5  # and that of a drink of no known style
    unknown_drink_gap: float = 0.3  # the most that such a drink is put under a drinker's average
    typical_rating: float = 3.62  # what people give a beer with an ordinary score
    slope: float = 0.8  # stars of rating for a star of crowd score
    prior_slope: float = 0.45  # and further stars, for the part that style and strength explain

    # Whoever spreads their ratings widely also follows the crowd steeply.
    typical_spread: float = 0.55
    slope_exponent: float = 0.6

    prior_count: float = 6  # beers' worth of belief that a drinker's spread and noise are typical
    half_weight_beers: float = 300  # newer beers after which a rating counts half
    outlier_degrees: float = 0.5  # the smaller, the more an odd rating is played down

    repeat_noise_share: float = 0.38  # of the noise, what changes when a beer is rated again
    repeat_decay: float = 0.75  # what a rating is worth beside the next one of the same beer

    end_softness: float = 0.3  # stars over which predictions bend at the ends of the scale
    interval_widening: float = 0.3  # how much wider intervals are for a beer one star worse

    # With a trained model. Membership rises from 0 to 1 between these shares of a drinker's
    # beers that are in its catalogue.
    stranger_share: float = 0.3
    member_share: float = 0.7
    stranger_trust: float = 0.35  # what a stranger takes of a model's view of a beer and brewery
    flavour_spread: float = 0.15  # of one drinker's liking along an axis of flavour

    # What a stated taste adds to a rating. A like also makes up a share of any gap under the
    # drinker's average: whoever says that they like lager rates it well, though most people do not.
    liked_move: float = 0.15
    liked_gap_share: float = 0.3
    disliked_move: float = 0.25
    taste_count: float = 4  # rated beers of its kind, after which it counts half
    other_rating_evidence: float = 0.05  # what any other rated beer counts towards those


CONFIG = TasteConfig()
