"""Errors that the command line prints as one line, without a traceback."""


class InputError(ValueError):
    """A file, column or setting that cannot be used. The message names the cause and the fix."""


class TrainingError(RuntimeError):
    """Training cannot go on. The last checkpoint is intact."""
