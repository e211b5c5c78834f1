"""Nearest neighbours by Pearson's correlation, among users or among beers."""
