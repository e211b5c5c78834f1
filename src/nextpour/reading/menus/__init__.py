"""Menus as text, tables, vendors' feeds and photos."""
