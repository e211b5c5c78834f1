"""Other libraries, each run by its own script in a Python of its own. See `handoff`."""
