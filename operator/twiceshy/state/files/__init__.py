"""Config files that a ConfigMap holds: JSON, YAML, `.properties` and `.env`."""
