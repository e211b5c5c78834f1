"""The neighbour models' settings."""

from typing import Literal

from pydantic import Field

from nextpour.models.contract import Options

Correlation = Literal["offsets", "mean"]
_CORRELATION = "What ratings are measured from when they are correlated."
_SHRINKAGE = "The overlap at which a correlation counts for about half."
_DAMPING = "The weight of the baseline in the average."


class NeighbourOptions(Options):
    correlation: Correlation = Field(default="offsets", description=_CORRELATION)
    centre: Literal["offsets", "mean", "zero"] = Field(
        default="offsets", description="What ratings are measured from when they are averaged."
    )
    neighbours: int | None = Field(
        default=None, ge=1, description="How many to average, of those with a rating. None is all."
    )
    shortlist: int | None = Field(
        default=300, ge=1, description="How many of the most alike can be neighbours. None is all."
    )
    shrinkage: float = Field(default=300, ge=0, description=_SHRINKAGE)
    damping: float = Field(default=0.4, ge=0, description=_DAMPING)
    min_overlap: int = Field(
        default=2, ge=1, le=10**9, description="The fewest shared ratings for a correlation."
    )


class PearsonOptions(NeighbourOptions):
    """About their means, most users agree that good beer is good, so weights run higher."""

    correlation: Correlation = Field(default="mean", description=_CORRELATION)
    shrinkage: float = Field(default=30, ge=0, description=_SHRINKAGE)
    damping: float = Field(default=8, ge=0, description=_DAMPING)


PLAIN = {"correlation": "mean", "shortlist": None, "shrinkage": 0, "damping": 0}
