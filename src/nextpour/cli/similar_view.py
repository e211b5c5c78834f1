"""Similar beers in the terminal."""

import polars as pl
from rich.text import Text

from nextpour.cli.pick_view import page_width, spread
from nextpour.cli.show import console, plain


def print_similar_beers(table: pl.DataFrame) -> None:
    screen = console()
    width, margin = page_width(screen), len(str(table.height)) + 3
    lines = [Text(), spread(Text(), plain("similarity", "dim"), width)]
    for place, beer in enumerate(table.iter_rows(named=True), 1):
        name = plain(f"{place:>{margin - 2}}  ", "yellow") + plain(
            beer["name"] or beer["beer"], "bold"
        )
        lines.append(spread(name, plain(f"{beer['similarity']:.2f}"), width))
        facts = (beer["brewery"], beer["style"], beer["abv"] and f"{beer['abv']:g}%")
        notes = ", ".join(beer.get("shared_notes") or [])
        for detail in (" · ".join(filter(None, facts)), notes and f"Both: {notes}"):
            if detail:
                lines.append(spread(plain(" " * margin + detail, "dim"), Text(), width))
    screen.print(Text("\n").join(lines), soft_wrap=True)
