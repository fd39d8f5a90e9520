"""The data model: measurements, indicators, histories, events, units and settings."""
