"""One drinker: their taste, learned from a history on top of what people in general think."""
