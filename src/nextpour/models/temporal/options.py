"""FORWARD"""

from nextpour.models.temporal.terms import PAPER  # FORWARD

__all__ = ["PAPER"]
