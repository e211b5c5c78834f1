"""The pages of the app for drinkers."""
