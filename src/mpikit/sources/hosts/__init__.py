"""One adapter for each kind of text that holds a job without being one."""
