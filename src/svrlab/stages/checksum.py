"""Notes what dvc.yaml cannot name: the contents of the user's own files, and svrlab's version."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from svrlab.config.resolved import read_yaml
from svrlab.errors import SvrlabError
from svrlab.stages.project import CHECKSUMS, Files, Params


def checksum(params: Params) -> None:
    CHECKSUMS.mkdir(parents=True, exist_ok=True)
    for files in map(Files, params.experiments):
        source = read_yaml(files.source)
        lines = [f"svrlab {version('svrlab')}\n"]
        for key in ("path", "test_path"):
            if source[key] is None:
                continue
            try:
                with Path(source[key]).expanduser().open("rb") as file:
                    lines.append(f"{key} {hashlib.file_digest(file, 'sha256').hexdigest()}\n")
            except OSError as error:
                raise SvrlabError(
                    f"experiment {files.name}: data.{key}: cannot read {source[key]}: "
                    f"{error.strerror}. A clone or a queued experiment has only the files that "
                    "were given to `git add` or `dvc add`."
                ) from None
        files.checksum.write_text("".join(lines), encoding="utf-8", newline="\n")
