"""A run as a folder or a Hub repository."""
