"""LIBSVM's text format: `target index:value index:value ...`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from svrlab.data.files import Batches, Request, open_bytes
from svrlab.data.layout import (
    HEAD_ROWS,
)
from svrlab.data.table import Table, check_width
from svrlab.errors import SvrlabError

_LIBSVM_LINE = re.compile(rb"^[-+.\deE]+([ \t]+(\d+|qid):[-+.\deE]+)+\s*(#.*)?$")
_BATCH_ROWS = 10_000


def is_libsvm(request: Request) -> bool:
    with open_bytes(request) as stream:
        lines = [line.strip() for line in stream.read(2**16).splitlines()[:HEAD_ROWS]]
    # A row of zeros is written as its target alone.
    telling = (line for line in lines if not re.fullmatch(rb"#.*|[-+.\deE]*", line))
    return bool(_LIBSVM_LINE.match(b" ".join(next(telling, b"").split()[:2])))


def read_libsvm(request: Request) -> Batches:
    """The columns are 'target' and, for each index i that occurs or is expected, 'xi'."""
    from sklearn.datasets import load_svmlight_file

    def parsed() -> Iterator[tuple[Any, Any, list[int]]]:
        with open_bytes(request) as stream:
            rows = ((i, row) for i, row in enumerate(stream, 1) if row.split(b"#")[0].strip())
            while batch := dict(islice(rows, _BATCH_ROWS)):
                try:
                    X, y = load_svmlight_file(BytesIO(b"".join(batch.values())), zero_based=True)
                except (ValueError, OverflowError) as error:
                    raise SvrlabError(
                        f"{request.source}: lines {min(batch)} to {max(batch)} are not all in "
                        f"LIBSVM's format ({error}). Write each as 'target index:value ...'."
                    ) from None
                yield X, y, list(batch)

    used = {int(name[1:]) for name in request.expected if re.fullmatch(r"x\d{1,9}", name)}
    n_rows = 0
    for X, y, _ in parsed():
        used.update(np.unique(X.indices).tolist())
        n_rows += len(y)
        check_width(request.source, len(used))
        request.check_size(cells=n_rows * len(used))
    indices = np.array(sorted(used))
    header = ("target", *(f"x{i}" for i in indices))
    table = Table(request.source, header, pd.DataFrame(), request.options, row_word="line")
    for X, y, lines in parsed():
        entries = X.tocoo()
        cells = np.zeros((len(y), len(header)))
        cells[:, 0] = y
        cells[entries.row, 1 + np.searchsorted(indices, entries.col)] = entries.data
        yield replace(table, cells=pd.DataFrame(cells, index=lines))
