"""What `convert` and `migrate` do with files, and how they tell of it."""
