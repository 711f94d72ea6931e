"""One module for each shape: what its operator refuses, how it reads a job, how to write one."""
