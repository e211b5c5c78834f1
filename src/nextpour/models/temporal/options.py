"""The temporal model's settings."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from nextpour.models.contract import Options

TimeTerm = Literal["user_drift", "user_month", "user_hour", "beer_month", "beer_bin"]
Term = Literal["user", "beer", TimeTerm, "factors"]
TIME_TERMS: tuple[str, ...] = get_args(TimeTerm)
TERMS: tuple[str, ...] = get_args(Term)
PAPER = {
    "factors": 20,
    "bins": 60,
    "beta": 0.1,
    "penalty": 10,
    "iterations": 303,
    "tolerance": 1e-6,
}


def _names(given: Any) -> Any:
    return (
        given.replace("-", "_").replace(",", " ").split() if isinstance(given, str) else given or ()
    )


def _penalty(subject: str) -> Any:
    return Field(default=None, gt=0, le=1e9, description=f"λ for {subject}.")


class TemporalOptions(Options):
    factors: int = Field(
        default=8, ge=0, le=1000, description="Latent factors for each user and beer."
    )
    bins: int = Field(default=12, ge=1, le=1000, description="Equal periods in the training range.")
    beta: float = Field(
        default=0.2, ge=0, le=2, description="β, the power of time in a user's drift."
    )
    iterations: int = Field(default=100, ge=1, le=10**9, description="The most steps of L-BFGS.")
    tolerance: float = Field(
        default=1e-5, ge=0, description="Stop when steps gain this share of the loss."
    )
    without: Annotated[tuple[Term, ...], BeforeValidator(_names)] = Field(
        default=(), description="Terms to switch off."
    )
    penalty: float | None = _penalty("every term that is not given its own")
    user_penalty: float | None = _penalty("users' offsets")
    beer_penalty: float | None = _penalty("beers' offsets")
    user_drift_penalty: float | None = _penalty("users' drift")
    user_month_penalty: float | None = _penalty("users' months")
    user_hour_penalty: float | None = _penalty("users' hours")
    beer_month_penalty: float | None = _penalty("beers' months")
    beer_bin_penalty: float | None = _penalty("beers' bins")
    factors_penalty: float | None = _penalty("the latent factors")

    def penalty_of(self, term: str) -> float | None:
        """None leaves it to the data."""
        own: float | None = getattr(self, f"{term}_penalty")
        return own or self.penalty

    @property
    def factors_in_use(self) -> int:
        return 0 if "factors" in self.without else self.factors
