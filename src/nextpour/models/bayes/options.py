"""The settings of `bayes`."""

from pydantic import Field, field_validator

from nextpour.models.bayes.terms import TERMS
from nextpour.models.contract import Options

OPTIONAL = (*(term.name for term in TERMS), "choices")


class BayesOptions(Options):
    sweeps: int = Field(100, ge=2, le=100_000, description="More take longer and predict better")
    factors: int | None = Field(
        None, ge=0, le=100, description="Dimensions of taste; by default, as the sweeps allow"
    )
    flavour: bool = Field(False, description="Let tasting notes from reviews inform beers' priors")
    without: tuple[str, ...] = Field((), description=f"Any of {', '.join(OPTIONAL)}")

    @field_validator("without", mode="before")
    @classmethod
    def _split(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @field_validator("without")
    @classmethod
    def _check(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in set(names) - set(OPTIONAL):
            raise ValueError(f"there is no term {name!r}; choose from {', '.join(OPTIONAL)}")
        return names

    @property
    def uses_flavour(self) -> bool:
        return self.flavour
