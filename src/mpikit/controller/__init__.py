"""Running jobs on Kubernetes: a pure core, and a thin loop that carries out its plans.

`intake`, `status` and `plan` are pure, and work without the `controller` extra.
`service` is where the rest starts.
"""
