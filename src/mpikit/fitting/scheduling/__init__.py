"""The scheduler's part: which nodes take a pod, and whether all find one in any order."""
