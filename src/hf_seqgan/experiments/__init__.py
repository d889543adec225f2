"""Published experiments, as clients of the public API."""
