"""The demo's story and more, on a real cluster with the real image and chart."""
