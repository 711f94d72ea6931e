"""How a migration is told: on a terminal, in Markdown and in JSON."""
