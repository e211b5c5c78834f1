"""The best beers of a model's catalogue, for one drinker or for every user."""
