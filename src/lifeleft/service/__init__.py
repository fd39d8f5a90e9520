"""The service: a thin HTTP shell over `fleet.changes`."""
