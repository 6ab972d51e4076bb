"""The steps of an Incident."""
