import csv

import pytest


@pytest.fixture(scope="session")
def real_table(real_data):
    def read(name):
        with (real_data / name).open(encoding="utf-8", newline="") as file:
            return {header: values for header, *values in zip(*csv.reader(file), strict=True)}

    return read
