# FORWARD
from nextpour.beer.words import CACHED as CACHED
from nextpour.beer.words import fold as fold
