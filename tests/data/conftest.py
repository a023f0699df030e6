import numpy as np
import pandas as pd
import pytest

from svrlab.config.data import DataConfig, ReadOptions
from svrlab.data.loading import load_dataset
from svrlab.data.table import TEXT, Table


@pytest.fixture
def houses():
    return pd.DataFrame(
        {
            "area": [1234.5, 88.25, 70.0, np.nan, 120.75, 95.5],
            "town": ["Tromsø", "Oslo", "Oslo", "Bergen", "Tromsø", "Bergen"],
            "heat m² €": [-1.5, 2.5, 0.0, 3.25, -4.0, 1.0],
            "price": [250000, 1250000, 99000, 180000, 320000, 275500],
        }
    )


@pytest.fixture
def load(tmp_path):
    """Load text, bytes or a DataFrame."""

    def load(table, name="my.csv", target="price", **settings):
        if isinstance(table, pd.DataFrame):
            return load_dataset(DataConfig(target=target, **settings), frame=table)
        path = tmp_path / name
        if table is not None:
            path.write_bytes(table.encode() if isinstance(table, str) else table)
        return load_dataset(DataConfig(path=str(path), target=target, **settings))

    return load


@pytest.fixture
def column():
    """The first column of a table of text cells, whose rows start on line 2."""

    def make(cells, *others, separator=",", name="x", dtype=TEXT, **options):
        frame = pd.DataFrame(dict(enumerate([cells, *others])), dtype=dtype)
        header = (name, *(f"other{i}" for i in range(len(others))))
        frame.index += 2
        return Table("my.csv", header, frame, ReadOptions(**options), "line", separator).column(0)

    return make
