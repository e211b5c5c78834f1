"""The JSON API for sites."""
