# FORWARD
from nextpour.beer.matching import classics as classics
