"""A fleet in a store: the one way in, and the forecasts that follow it."""
