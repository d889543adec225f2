"""Bytes into a table, and back."""
