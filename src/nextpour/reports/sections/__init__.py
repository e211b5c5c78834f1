"""From figures to the sections of the report. Nothing here fits or measures."""
