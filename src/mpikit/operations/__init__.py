"""What mpikit does, for every surface to call. An operation neither prints nor exits."""
