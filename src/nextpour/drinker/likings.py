# FORWARD
from nextpour.drinker.summary import Liking as Liking
from nextpour.drinker.summary import Period as Period
