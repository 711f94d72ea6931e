"""Kueue's part: whether it admits a job, and to which nodes it then confines the pods."""
