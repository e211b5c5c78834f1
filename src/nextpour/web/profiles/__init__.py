"""What the app keeps for each drinker. The pages only parse, call this and show."""
