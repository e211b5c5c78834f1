"""The figures of the taste model that are set by hand. Ratings are in stars out of 5.

Each is a round number from the flat part of the error that `scripts.fit_prior --check` measures.
"""

CENTRE = 3.7  # an ordinary crowd score
UNPLACED = 3.5  # and that of a drink of no known style
LEVEL = 3.62  # what people give a beer with an ordinary score
SLOPE = 0.8  # stars of rating for a star of crowd score
STANDING_SLOPE = 0.45  # and further stars, for the part that style and strength explain

# Whoever spreads their ratings widely also follows the crowd steeply.
USUAL_SPREAD = 0.55
STEEPENING = 0.6

DOUBT = 6  # beers' worth of belief that a drinker's spread and noise are the usual ones
PATIENCE = 300  # beers after which a rating counts half
TAILS = 0.5  # the smaller, the more an odd rating is played down

MOOD = 0.38  # share of the noise that changes when the same beer is rated again
FADING = 0.75  # what a rating is worth beside the next one of the same beer

SOFTNESS = 0.3  # over which predictions bend at the ends of the scale
FAN = 0.3  # how much wider intervals are for a beer one star worse

TRUST = 0.35  # what a stranger takes of a model's view of one beer and brewery
FLAVOUR_SPREAD = 0.15  # of one drinker's liking along an axis of flavour
