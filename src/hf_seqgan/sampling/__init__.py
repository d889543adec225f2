"""From a trained generator to rows of the user's table."""
