"""The second paper's network, and the families that it was looking for."""

from typing import Any

from nextpour.reports import charts
from nextpour.reports.blocks import Block, Chart, Column, Table, Tiles, number
from nextpour.text import counted


def _tiles(found: dict[str, Any]) -> Tiles:
    return Tiles(
        {
            "linked beers": f"{found['linked_beers']:,}",
            "links": f"{found['links']:,}",
            "communities" if found["threshold"] else "families": f"{len(found['families']):,}",
            "modularity": number(found["modularity"], ".2f"),
        }
    )


def threshold(found: dict[str, Any]) -> tuple[str, list[Block]]:
    linked, count = found["linked_beers"], len(found["families"])
    finding = f"The second paper's cut of {found['threshold']:g} links "
    if count:
        finding += (
            f"{linked:,} of the {found['beers']:,} beers, in "
            f"{counted(count, 'community', 'communities')} of {linked / count:.1f} on average."
        )
    else:
        finding += "no two beers here."
    columns = [
        Column("grouping", "Grouping"),
        Column("modularity", "Modularity", ".2f"),
        Column("communities", "Groups", ","),
        Column("mean_size", "Mean size", ",.1f"),
    ]
    caption = "Its Table 1. A style's size counts all its beers, linked or not."
    table = Table("Communities", caption, columns, found["communities"], size="half")
    return finding, [_tiles(found), table, *_sweep(found["sweep"]), *_words(found["style_words"])]


def _sweep(rows: list[dict[str, Any]]) -> list[Block]:
    if not any(row["links"] for row in rows):
        return []
    x, linked = ([row[key] for row in rows] for key in ("threshold", "beers"))
    image = charts.curves(x, {"": linked}, "Threshold", "Linked beers")
    blocks: list[Block] = [Chart("Reach by threshold", "Only rare words weigh so much.", image)]
    if any(row["all_styles"] is not None for row in rows):
        names = {"top_styles": "top ten styles", "all_styles": "all styles"}
        series = {name: [row[key] for row in rows] for key, name in names.items()}
        caption = "Its Chart 1. The fewer the links, the less a point can be trusted."
        image = charts.curves(x, series, "Threshold", "Modularity")
        blocks.append(Chart("Style modularity by threshold", caption, image))
    return blocks


def _words(rows: list[dict[str, Any]]) -> list[Block]:
    columns = [
        Column("style", "Style"),
        Column("word", "Word"),
        Column("probability", "Share", ".3f"),
    ]
    caption = "Its Table 2: the word's count in the style, over one more than its count in all."
    return [Table("Each style's most telling word", caption, columns, rows, "half")] if rows else []


def families(found: dict[str, Any]) -> tuple[str, list[Block]]:
    from nextpour.flavour.picture import draw_map  # needs igraph, as `found` did

    rows = found["families"]
    finding = (
        f"Linked to those that are described most alike, {sum(row['beers'] for row in rows):,} "
        f"beers fall into {counted(len(rows), 'family', 'families')}. The largest is "
        f"“{rows[0]['family_name']}”, with {counted(rows[0]['beers'], 'beer')}."
    )
    caption = (
        "A glass for each family, in the colour that its reviewers saw (grey if none), with its "
        "count of beers. Lines join the families with most links between them."
    )
    columns = [
        Column("family_name", "Family"),
        Column("beers", "Beers", ","),
        Column("main_styles", "Main styles"),
        Column("typical_beers", "Typical beers"),
    ]
    return finding, [
        _tiles(found),
        Chart("The map", caption, charts.as_image(draw_map)(found), size="wide"),
        Table("The families", "They were found without the style column.", columns, rows),
    ]
