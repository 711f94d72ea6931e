"""The API server's part: what it adds to each pod, and which pods it refuses."""
