"""Pages: the report on a set of ratings, and one drinker's taste."""
