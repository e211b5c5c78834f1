"""FORWARD"""

from nextpour.models.neighbours.correlation import alike_beers, alike_users  # FORWARD

__all__ = ["alike_beers", "alike_users"]
