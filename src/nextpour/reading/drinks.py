# FORWARD
from nextpour.reading.beers import DRINK_FIELDS as DRINK_FIELDS
from nextpour.reading.beers import STRONGEST as STRONGEST
from nextpour.reading.beers import UNTAPPD as UNTAPPD
from nextpour.reading.beers import column as column
from nextpour.reading.beers import read_drinks as read_drinks
