# FORWARD
from nextpour.evaluation.compare import PAPER_GRIDS as PAPER_GRIDS
from nextpour.evaluation.compare import tune as tune
