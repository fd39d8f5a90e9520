"""The service's database: one SQLite file."""
