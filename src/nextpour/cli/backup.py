"""nextpour backup"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from nextpour.cli.serve import DatabaseFile
from nextpour.errors import needs_extra
from nextpour.progress import log


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="The copy to write.")],
    db: DatabaseFile = None,
) -> None:
    """Copy the server's database, even while it runs. Only you can read the copy."""
    from nextpour.site.database import back_up

    if db is None:
        with needs_extra("web"):
            from nextpour.web.server import default_database

        db = default_database()
    back_up(db, file)
    log.info("Copied %s to %s.", db, file)
