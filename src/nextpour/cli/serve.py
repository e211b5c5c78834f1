"""nextpour serve"""

from pathlib import Path
from typing import Annotated

from typer import Option

from nextpour.errors import needs_extra

DatabaseFile = Annotated[
    Path | None, Option(metavar="FILE", help="The database. Default: one in your data folder.")
]


def command(
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A trained model. Default: the built-in prior.")
    ] = None,
    db: DatabaseFile = None,
    host: Annotated[
        str, Option(metavar="H", help="The address to listen on. 0.0.0.0 lets phones in.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port. 0 takes any free one.")
    ] = 8000,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A domain name to answer to, as behind a proxy."),
    ] = None,
    workers: Annotated[
        int | None,
        Option(min=1, max=64, metavar="N", help="Processes. Default: one for each core, up to 4."),
    ] = None,
    invite: Annotated[
        bool, Option("--invite", help="Let only those with the printed link start a profile.")
    ] = False,
    retrain_every: Annotated[
        float | None,
        Option(metavar="HOURS", help="Retrain the model this often, unless that makes it worse."),
    ] = None,
) -> None:
    """Start the phone app and the HTTP API.

    The routes for a site's users are closed until NEXTPOUR_API_KEY holds a key.
    """
    with needs_extra("web"):
        from nextpour.web.server import serve

    serve(
        model=model,
        db=db,
        host=host,
        port=port,
        allow_host=allow_host or [],
        workers=workers,
        invite=invite,
        retrain_every=retrain_every,
    )
