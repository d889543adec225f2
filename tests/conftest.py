import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets that docs/development.md describes."""
    folder = os.environ.get("HF_SEQGAN_DATA")
    if not folder:
        pytest.skip("HF_SEQGAN_DATA is not set")
    return Path(folder)
