"""A model, with the ratings, beers and stock that have changed since it was trained."""
