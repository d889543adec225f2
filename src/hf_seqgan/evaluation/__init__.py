"""Scores for lists of texts."""
