"""A menu and a drinker, to ranked drinks with reasons."""
