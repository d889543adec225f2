"""From files to token ids, and from rows back to files."""
