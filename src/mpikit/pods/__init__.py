"""The Kubernetes objects that a resolved job becomes. Pure."""
