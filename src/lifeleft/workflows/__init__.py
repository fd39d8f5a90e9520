"""The steps joined up: what `import lifeleft` shows, and what the command line and the service call."""
