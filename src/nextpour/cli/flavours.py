"""nextpour flavours"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from nextpour.cli import options

if TYPE_CHECKING:
    from nextpour.flavour.families import Families

_SHOWN_CLIQUES = 10


def command(
    reviews: Annotated[Path, Argument(metavar="REVIEWS", help="A table or dump with review text.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write each beer's family.")
    ] = None,
    graph: Annotated[
        Literal["neighbours", "threshold"],
        Option(help="Link each beer to its nearest, or as Crawford and Cho do."),
    ] = "neighbours",
    method: Annotated[
        Literal["leiden", "louvain", "cnm"] | None,
        Option(help="Default: leiden, and louvain for the threshold graph."),
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="X", help="The threshold graph's cut. Default: 0.35.")
    ] = None,
    picture: Annotated[
        Path | None, Option("--map", metavar="FILE", help="Draw the families: .png, .svg or .pdf.")
    ] = None,
    graphml: Annotated[
        Path | None, Option(metavar="FILE", help="Write the network, for Gephi.")
    ] = None,
    seed: options.Seed = 0,
    beers: options.Beers = None,
    column: options.Column = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Find families of beers that reviewers describe alike."""
    from nextpour.cli.show import print_json, print_notes
    from nextpour.flavour.families import Files, find_families, read_reviews

    files = Files(output, picture, graphml)
    files.check(sparing=[reviews, beers])
    ratings = read_reviews(reviews, beers, options.assignments(column, "--column"), encoding)
    found = find_families(ratings, graph, method, threshold=threshold, seed=seed)
    found.write(files)
    print_notes(found.notes)
    if as_json:
        print_json(found.as_json(options.as_flag))
    elif found.paper:
        _show_paper(found)
    else:
        _show_families(found)


def _show_families(found: "Families") -> None:
    from rich.padding import Padding

    from nextpour.cli.show import console, plain
    from nextpour.text import counted

    screen = console()
    screen.print(plain(found.headline(), "bold"))
    for number, name, size, typical, styles in found.summary.iter_rows():
        title = plain(f"{number:>2}  ") + plain(name, "bold")
        screen.print("", title + plain(f"  {counted(size, 'beer')}", "dim"), sep="\n")
        for label, entries in (("Typical: ", typical), ("Styles: ", styles)):
            if entries:
                line = plain(label, "dim") + plain("; ".join(entries))
                screen.print(Padding(line, (0, 0, 0, 4), expand=False))


def _show_paper(found: "Families") -> None:
    from nextpour.cli.show import console, plain, print_table

    assert found.paper
    console().print(plain(found.headline(), "bold"))
    largest = found.summary.head(_SHOWN_CLIQUES).select("family_name", "beers", "typical_beers")
    for title, table in (
        ("Communities", found.paper.communities),
        ("Each style's most telling word", found.paper.style_words),
        ("Style modularity by threshold", found.paper.sweep),
        ("The largest families", largest),
    ):
        if table.height:
            console().print()
            print_table(table.rename(lambda name: name.replace("_", " ")), title)
