# FORWARD
from nextpour.reading.beers import qualified as qualified
