# FORWARD
from nextpour.drinker.summary import Profile as Profile
from nextpour.drinker.summary import taste as taste
