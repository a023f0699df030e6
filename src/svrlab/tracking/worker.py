"""The process that talks to MLflow: one request on each line in, one reply on each line out.

An empty line asks only for the store to be opened, and has no reply.
"""

import gc
import json
import signal
import sys
from contextlib import suppress
from pathlib import Path


def main(root: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when this ends
    replies, sys.stdout = sys.stdout, sys.stderr  # MLflow prints links
    gc.disable()  # collecting while importing takes a third of the time and frees nothing

    from svrlab.tracking.records import Request
    from svrlab.tracking.runs import log_folder
    from svrlab.tracking.store import Store

    store = Store(root)
    for line in sys.stdin.buffer:
        if not line.strip():
            with suppress(Exception), store.lock():  # the first request reports any failure
                store.connect()
            continue
        try:
            with store.lock():
                added = log_folder(store.connect(), store, Request.model_validate_json(line))
            reply: dict[str, int | str] = {"added": added}
        except Exception as error:  # whatever failed, the results are safe in their folder
            reply = {"error": (str(error).strip() or repr(error)).splitlines()[0]}
        print(json.dumps(reply), file=replies, flush=True)
        gc.freeze()
        gc.enable()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
