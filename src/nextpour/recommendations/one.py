# FORWARD
from nextpour.picks.ranking import recommend

recommend_to = recommend
