"""Getting a cluster's snapshot from files or from its API server, and keeping one."""
