"""The app for drinkers and the API for sites. They parse, call the library and show."""
