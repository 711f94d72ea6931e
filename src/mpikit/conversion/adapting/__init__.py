"""Changing a job so that another operator runs it as its own did. One module for each concern."""
