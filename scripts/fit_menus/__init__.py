"""Fits the weights of the menu reader: python -m scripts.fit_menus."""
