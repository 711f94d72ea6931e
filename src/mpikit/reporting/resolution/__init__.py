"""How resolved jobs are shown: as tables, with their stories, or as data."""
