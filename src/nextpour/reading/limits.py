"""Every limit on input. Each is far above real use, and is checked before the work it bounds."""

from nextpour.errors import LimitError

MEGABYTE = 2**20

MENU_LINES = 10_000
MENU_LINE_LENGTH = 5_000  # characters
IMAGE_PIXELS = 110_000_000
HISTORY_ROWS = 100_000
COLUMNS = 1_000
LINE_BYTES = MEGABYTE  # a line of a table or dump
JSON_DEPTH = 64
SMALL_FILE_BYTES = 64 * MEGABYTE  # a history, a menu or any upload, unpacked
UNPACKING_RATIO = 400  # how far a larger file may grow when unpacked
BYTES_PER_ITEM = 16  # lines, JSON values and workbook cells are limited to the bytes over this
ARCHIVE_FILES = 1_000
NAME_LENGTH = 300  # characters; a longer name, brewery or style is cut


def check(amount: int, limit: int, label: str, what: str, remedy: str) -> None:
    """Refuse `label` if it has more than `limit` of `what`."""
    if amount > limit:
        raise LimitError(f"{label} is over the limit of {limit:,} {what}. {remedy}")
