# FORWARD
from nextpour.reading.formats.records import load_json as load_json
