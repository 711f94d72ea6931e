"""The objects that a cluster needs, as data. Only `certificates` is not pure."""
