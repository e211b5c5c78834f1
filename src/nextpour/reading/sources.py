# FORWARD
from nextpour.reading.formats import Table as Table
from nextpour.reading.formats import open_table as open_table
