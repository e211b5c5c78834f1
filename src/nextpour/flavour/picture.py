"""The map of the families: a glass of each seen from above, with its kin around it."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.errors import needs_extra
from nextpour.flavour.network import MOST_FAMILIES, UNDESCRIBED, Network, seeded
from nextpour.text import printable, shortened

with needs_extra("flavours"):
    from matplotlib.collections import LineCollection
    from matplotlib.colors import LinearSegmentedColormap
    from matplotlib.figure import Figure
    from matplotlib.patches import Circle

# Lightness falls steadily, so the order is the same to every kind of colour vision.
_BEER = LinearSegmentedColormap.from_list(
    "beer", ["#fbf0b2", "#f6cf57", "#e29a2b", "#a8501a", "#5a2a14", "#1f130e"]
)
_UNSEEN, _INK, _TIE = "#d5dde3", "#231a12", "#b9b0a3"
_GAP, _ASPECT, _STEPS = 0.22, 1.3, 300
_INCHES = 0.4  # the radius of the smallest glass, which its label just fits


def draw_map(found: Mapping[str, Any]) -> Figure:
    """Draw `Families.as_json()`: its largest families, and the ties between them."""
    families = [f for f in found["families"] if f["family_name"] != UNDESCRIBED][:MOST_FAMILIES]
    families = families or found["families"]
    ties = [tie for tie in found["ties"] if tie["b"] <= len(families)]
    links = np.array([(tie["a"] - 1, tie["b"] - 1) for tie in ties], dtype=int).reshape(-1, 2)
    strength = np.array([tie["strength"] for tie in ties]) + 1e-6
    sizes = np.array([family["beers"] for family in families])
    radius = np.sqrt(1 + 2.2 * (sizes - sizes.min()) / sizes.max())
    centres = _packed(_laid_out(Network(len(families), links, strength)), radius, links)

    margin = radius[:, None] + 0.1
    low, high = (centres - margin).min(axis=0), (centres + margin).max(axis=0)
    width, height = (high - low) * _INCHES
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    widths = 0.6 + 5 * strength / strength.max(initial=1e-6)
    axes.add_collection(LineCollection([*centres[links]], colors=_TIE, linewidths=widths, zorder=0))
    for family, (x, y), size in zip(families, centres, radius, strict=True):
        shade = family.get("shade")
        fill = _UNSEEN if shade is None else _BEER(shade)
        axes.add_patch(Circle((x, y), size, facecolor=fill, edgecolor="white", linewidth=1.2))
        text: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False}
        text["color"] = "white" if (shade or 0) > 0.53 else _INK
        axes.text(x, y + 0.1 * size, _label(family["family_name"]), size=7.4 * size**0.8, **text)
        axes.text(x, y - 0.7 * size, f"{family['beers']:,}", size=6 * size**0.6, **text)
    return figure


def save(figure: Figure, path: Path) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path, dpi=160)


def _label(name: str) -> str:
    notes = printable(name).split(", ")
    return "\n".join(shortened(note, 13) for note in notes)


def _laid_out(network: Network) -> Floats:
    with seeded(0):
        layout = network.graph.layout_fruchterman_reingold(
            np.sqrt(network.weights).tolist() or None
        )
    places = np.array(layout.coords)
    places -= places.mean(axis=0)
    turned = places @ np.linalg.eigh(places.T @ places)[1][:, ::-1]  # its long side across
    return np.asarray(turned / max(turned.std(), 1e-9) * np.sqrt(network.size))


def _packed(centres: Floats, radius: Floats, links: Ints) -> Floats:
    """Draw the glasses to the middle and to their kin, ever more gently, until none overlap."""
    room = radius[:, None] + radius + _GAP
    for pull in np.maximum(np.linspace(0.03, -0.01, _STEPS), 0):
        towards = centres[links[:, 1]] - centres[links[:, 0]]
        centres = centres * (1 - pull * np.array([1 / _ASPECT, _ASPECT]))
        np.add.at(centres, links[:, 0], pull * towards)
        np.add.at(centres, links[:, 1], -pull * towards)
        apart = centres[:, None] - centres
        distance = np.maximum(np.linalg.norm(apart, axis=2), 1e-9)
        overlap = np.maximum(room - distance, 0)
        centres = centres + 0.5 * (apart * (overlap / distance)[:, :, None]).sum(axis=1)
    return centres
