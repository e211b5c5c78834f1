# FORWARD
from nextpour.reading.formats.frames import explained as explained
from nextpour.reading.formats.frames import parquet_files as parquet_files
