"""Whether a job fits a cluster: from its pods and a snapshot to a verdict. Start at `judging`."""
