"""Pure readers of raw Kubernetes objects: fields, templates, revisions, pods."""
