from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nextpour.cli import options as shared


def command(
    history: Annotated[Path, Argument(help="Your ratings: an Untappd export or a table.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE.html", help="Write a page with charts.")
    ] = None,
    column: shared.Column = None,
    scale: shared.Scale = None,
    dates: shared.Dates = None,
    as_json: shared.Json = False,
) -> None:
    """Show what you like, how it has drifted, and how well you are predicted."""
    from nextpour.cli.show import print_json
    from nextpour.cli.taste_view import print_profile
    from nextpour.drinker.profile import taste
    from nextpour.output import check_destination
    from nextpour.progress import log

    if output:
        check_destination(output, [".html"], sparing=[history])
    profile = taste(history, **shared.reading_keywords(column, scale, dates))
    if output:
        from nextpour.reports.drinker import write_taste_page

        write_taste_page(profile, output)
        log.info("Wrote %s.", output)
    if as_json:
        print_json(profile.as_json())
    elif not output:
        print_profile(profile)
