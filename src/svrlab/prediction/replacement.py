"""Writing a file so that it is either complete or as it was."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from uuid import uuid4

from svrlab.errors import SvrlabError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose contents take the place of `path` if the block ends without an error."""
    if path.is_dir():
        raise SvrlabError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    destination = path.resolve()  # a link stays a link
    draft = destination.with_name(f".svrlab-{uuid4().hex}.part")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as stream:
                if destination.exists():
                    shutil.copymode(destination, draft)
                yield stream
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SvrlabError(
            f"{path} could not be written ({error.strerror or error}). "
            "Close it in other programs, or choose another place."
        ) from None
