# FORWARD
from nextpour.picks.similar import similar_beers as similar_beers
from nextpour.picks.similar import similar_users as similar_users
