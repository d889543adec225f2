"""Tuned paths. Each gives the result of a model's own `forward`, sooner."""
