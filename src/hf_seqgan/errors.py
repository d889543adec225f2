"""Errors that the command line prints as one line, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, column or setting that cannot be used. The message names the cause and the fix."""


class TrainingError(RuntimeError):
    """Training cannot go on. The last checkpoint is intact."""


@contextmanager
def needing_extra(extra: str, package: str, feature: str) -> Iterator[None]:
    """Around the import of a package that only an extra installs. Any other failure of the import stays as it is."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise
        raise InputError(f"{feature} needs the {extra} extra: pip install {package}") from None
