"""Review words, to flavour profiles, to a network of beers, to families."""
