# FORWARD
# ruff: noqa
from nextpour.models.model import Model as Trained
__all__ = ["Trained"]
