"""Rules, and the engine that runs them on one manifest. Pure: no files, lines or output."""
