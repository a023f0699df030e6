"""Opening a file that may be compressed, and the form in which every format is handed over."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from svrlab.config.data import ReadOptions
from svrlab.data.table import Table
from svrlab.errors import SvrlabError, suggest

MAX_CELLS = 200_000_000
MAX_BYTES = 4 * 2**30

_DECOMPRESSORS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda path: BufferedReader(pa.input_stream(path, compression="zstd")),
}
ZIP_SIGNATURE = b"PK\x03\x04"


@dataclass(frozen=True)
class Request:
    """A file to read, and what the caller knows about it."""

    path: Path
    source: str  # the user's name for it, which a fetched copy does not have
    options: ReadOptions
    expected: Collection[str]  # names that tell the header and the sheet from the rest
    in_memory: bool  # the rows will be held all at once, so the size limits apply
    notices: list[str] = field(default_factory=list)  # complete after the last batch

    def check_size(self, *, cells: int = 0, n_bytes: int = 0) -> None:
        if self.in_memory and (cells > MAX_CELLS or n_bytes > MAX_BYTES):
            raise SvrlabError(
                f"{self.source} is too large to train on: the limits are {MAX_CELLS:,} cells and "
                f"{MAX_BYTES // 2**30} GiB unpacked. Use a sample of its rows."
            )

    def empty_error(self) -> SvrlabError:
        if self.options.header_line:
            return SvrlabError(
                f"{self.source} has no names on line {self.options.header_line}. "
                "Correct data.header_line."
            )
        return SvrlabError(f"{self.source} is empty. Save or export it again.")

    def unnamed_error(self, line: int) -> SvrlabError:
        return SvrlabError(
            f"{self.source}: line {line} holds numbers where the columns' names should be. Add a "
            "header, or set data.header_line=0 to call them column_1, column_2, ..."
        )


Batches = Iterator[Table]


def existing_file(name: str) -> Path:
    path = Path(name).expanduser()
    if path.is_dir():
        raise SvrlabError(f"{name} is a folder. Name the table's file.")
    if not path.is_file():
        hint = suggest(path.name, (other.name for other in path.parent.glob("*")))
        if "://" in name:
            hint = "For an address, use data.url."
        elif not hint.startswith("Did"):
            hint = "Check the path."
        raise SvrlabError(f"{name}: no such file. {hint}")
    return path


def signature(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(8)


@contextmanager
def open_bytes(request: Request) -> Iterator[IO[bytes]]:
    """The file's contents, unpacked."""
    start = signature(request.path)
    with ExitStack() as stack:
        if start.startswith(ZIP_SIGNATURE):
            archive = stack.enter_context(zipfile.ZipFile(request.path))
            members = [
                member
                for member in archive.infolist()
                if not member.is_dir() and not member.filename.startswith("__MACOSX/")
            ]
            if len(members) != 1 or members[0].flag_bits & 1:
                raise SvrlabError(
                    f"{request.source} is not an archive of one unencrypted file. "
                    "Unpack it and name the table."
                )
            yield stack.enter_context(archive.open(members[0]))
        else:
            opener = next((o for s, o in _DECOMPRESSORS.items() if start.startswith(s)), None)
            yield stack.enter_context(opener(request.path) if opener else request.path.open("rb"))
