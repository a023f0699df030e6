"""`svrlab stage` for dvc.yaml, on the code beside this file.

Python looks in a script's own folder first. So an experiment that DVC runs in a copy of the
project uses the copy's code, not the checkout that the environment was installed from.
"""

import os
import signal
import subprocess
import sys
from importlib.machinery import PathFinder
from pathlib import Path

if __name__ == "__main__":
    # `.venv/bin/dvc repro` without activation starts whichever Python is on PATH.
    environment = Path(os.environ.get("DVC_ROOT", "."), ".venv").resolve()
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    is_installed = PathFinder.find_spec("svrlab", sys.path[1:]) is not None
    if not is_installed and python.exists() and Path(sys.prefix).resolve() != environment:
        signal.signal(signal.SIGINT, lambda *_: None)  # the stage itself answers Ctrl-C
        sys.exit(subprocess.call([python, *sys.argv]))

    from svrlab.cli import main

    sys.argv.insert(1, "stage")
    main()
