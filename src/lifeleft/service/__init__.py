"""The service: a thin HTTP shell over `workflows.fleet`."""
