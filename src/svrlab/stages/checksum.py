"""Notes what dvc.yaml cannot name: the contents of the user's own files, and svrlab's version."""

import hashlib
import sys
from importlib.metadata import version

from svrlab.errors import SvrlabError
from svrlab.stages.fetch import local_tables
from svrlab.stages.project import CHECKSUMS, Files, Params


def checksum(params: Params) -> None:
    CHECKSUMS.mkdir(parents=True, exist_ok=True)
    for files in map(Files, params.experiments):
        lines = [f"svrlab {version('svrlab')}\n"]
        for key, table in local_tables(files).items():
            if table.stand_in:
                print(
                    f"Note: {table.named} is not here, so {files.name} uses the copy that was "
                    f"last fetched, {table.stand_in}.",
                    file=sys.stderr,
                )
            try:
                with table.path.open("rb") as file:
                    lines.append(f"{key} {hashlib.file_digest(file, 'sha256').hexdigest()}\n")
            except OSError as error:
                raise SvrlabError(
                    f"experiment {files.name}: data.{key}: cannot read {table.named}: "
                    f"{error.strerror}. In a clone, run `dvc pull`. A table inside the project "
                    "reaches clones and queued experiments through `git add` or `dvc add`."
                ) from None
        files.checksum.write_text("".join(lines), encoding="utf-8", newline="\n")
