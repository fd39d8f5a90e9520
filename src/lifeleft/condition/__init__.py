"""From indicators over time to a verdict. Nothing here reads a waveform or forecasts a time."""
