"""Reward functions named on the command line. No saved run ever names one."""

import pkgutil
import runpy
import sys
from pathlib import Path
from typing import Any

from hf_seqgan.errors import InputError


def load_reward(name: str) -> Any:
    """`file.py:function` or `package.module:function`."""
    place, _, function = name.rpartition(":")
    if not (place and function):
        raise InputError(f"reward_function takes file.py:function or package.module:function, but got {name!r}.")
    # As for a script or `python -m`, the code may import its neighbours.
    sys.path.append(str(Path(place).resolve().parent if place.endswith(".py") else Path.cwd()))
    try:
        return runpy.run_path(place)[function] if place.endswith(".py") else pkgutil.resolve_name(name)
    except Exception as error:  # The user's code may raise anything.
        raise InputError(f"The reward function {name} does not load: {error!r}") from error
