"""nextpour similar"""

from typing import Annotated

from typer import Option

from nextpour.cli import options


def command(
    model: options.ModelFile,
    beer: Annotated[
        str | None, Option(metavar="NAME_OR_ID", help="Find beers like this one.")
    ] = None,
    user: Annotated[str | None, Option(metavar="ID", help="Find users like this one.")] = None,
    top: options.Top = 10,
    as_json: options.Json = False,
) -> None:
    """List the beers most like a beer, or the users most like a user."""
    from nextpour.cli.show import print_json, print_table
    from nextpour.cli.similar_view import print_similar_beers
    from nextpour.model import load

    table = load(model).similar(beer, user=user, top=top)
    if as_json:
        print_json(table.to_dicts())
    elif table.height:
        (print_table if beer is None else print_similar_beers)(table)
