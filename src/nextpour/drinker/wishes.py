# FORWARD
from nextpour.drinker.preferences import read_preferences

read_wishes = read_preferences
