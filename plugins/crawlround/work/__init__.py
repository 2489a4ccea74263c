"""The workspace of an unfinished commit: its tables, look-ups, plan and attempts."""
