"""Drills in which nginx, Redis, PgBouncer and Java libraries fail in their own words, behind a chain of services."""
