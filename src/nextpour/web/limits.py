"""The server's own limits. Those on what a file holds are in `reading.limits`."""

MEGABYTE = 1_000_000
MAX_BODY = 2 * MEGABYTE  # parsed on the event loop, so it is kept small
MAX_UPLOAD = 32 * MEGABYTE
LONGEST_TEXT = 500  # characters in an id, a name or a search
MAX_TOP = 1_000
