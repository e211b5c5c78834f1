# FORWARD
from nextpour.reading.values import NOTHING as NOTHING
from nextpour.reading.values import as_id as as_id
from nextpour.reading.values import as_strings as as_strings
from nextpour.reading.values import each_distinct as each_distinct
from nextpour.reading.values import ids as ids
from nextpour.reading.values import labels as labels
from nextpour.reading.values import names as names
from nextpour.reading.values import numbers as numbers
from nextpour.reading.values import parse_number as parse_number
from nextpour.reading.values import prose as prose
from nextpour.reading.values import tidy as tidy
