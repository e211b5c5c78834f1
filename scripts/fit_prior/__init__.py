"""Fit the built-in prior from the review sets and the histories."""
