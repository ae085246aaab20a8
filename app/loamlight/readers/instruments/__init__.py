"""The files that spectrometers and their software write, one module to a format."""
