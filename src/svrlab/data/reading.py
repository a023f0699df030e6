"""The one reader of files, for training and for prediction. Contents decide the format."""

import lzma
import zipfile
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError

from svrlab.data.delimited import read_delimited
from svrlab.data.files import Batches, Request, signature
from svrlab.data.layout import (
    batch_rows,
)
from svrlab.data.libsvm import is_libsvm, read_libsvm
from svrlab.data.table import Table, check_width
from svrlab.data.workbook import is_workbook, read_workbook
from svrlab.errors import SvrlabError

_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, CalamineError)


def read_batches(request: Request) -> Batches:
    """The file's rows, in batches of bounded size with the same header. There is at least one."""
    try:
        start = signature(request.path)
        if start.startswith(b"PAR1"):
            yield from _read_parquet(request)
        elif is_workbook(request, start):
            yield from read_workbook(request)
        elif is_libsvm(request):
            yield from read_libsvm(request)
        else:
            yield from read_delimited(request)
    except PermissionError:
        raise SvrlabError(
            f"{request.source} may not be read. Check its permissions, and close it elsewhere."
        ) from None
    except (*_DAMAGE, pa.ArrowException) as error:
        raise SvrlabError(
            f"{request.source} is damaged, cut short or locked ({error}). Save or copy it again."
        ) from None


def read_table(request: Request) -> Table:
    batches = list(read_batches(request))
    return replace(batches[0], cells=pd.concat([batch.cells for batch in batches]))


def _read_parquet(request: Request) -> Batches:
    with pq.ParquetFile(request.path, pre_buffer=False) as file:
        header = tuple(file.schema_arrow.names)
        check_width(request.source, len(header))
        request.check_size(cells=file.metadata.num_rows * len(header))
        table = Table(request.source, header, pd.DataFrame(), request.options)
        batches = file.iter_batches(batch_rows(len(header)))
        done = 0
        for batch in batches if file.metadata.num_rows else [file.schema_arrow.empty_table()]:
            columns = (pd.arrays.ArrowExtensionArray(column) for column in batch.columns)
            rows = np.arange(done + 1, done + len(batch) + 1)
            cells = pd.DataFrame(dict(enumerate(columns)), index=rows)
            done += len(batch)
            yield replace(table, cells=cells)
