"""The figures of the report, as plain data."""
