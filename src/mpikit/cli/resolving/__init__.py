"""The parts of `mpikit resolve`: the work on one file, and each way of showing a job."""
