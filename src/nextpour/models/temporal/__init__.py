"""Xydes's temporal factors model: offsets that change with time, plus latent factors."""
