"""Every file format, read into the tables of `tables.py`."""
