"""The resources and memory records. crds/ is generated from them."""
