"""What `import mpikit` offers. Its types are its own, so that the layers below can change."""
