# FORWARD
from nextpour.picks.stock import Stock as Stock

stock_of = Stock.of
