"""The parts of a migration: of one job, of one file, and what there is to tell of both."""
