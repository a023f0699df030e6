"""The process that talks to MLflow: one request on each line in, one reply on each line out.

An empty line asks only for the store to be opened, and has no reply.
"""

import gc
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from svrlab.tracking.records import Reply, Request
from svrlab.tracking.store import Store


def main(root: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when this ends
    replies, sys.stdout = sys.stdout.buffer, sys.stderr  # MLflow prints links
    gc.disable()  # collecting while importing takes a third of the time and frees nothing

    with suppress(Exception):  # here and below, the first request reports any failure
        import_module("svrlab.tracking.runs")
    store = Store(root)
    for line in sys.stdin.buffer:
        if not line.strip():
            with suppress(Exception), store.lock():
                store.connect()
            continue
        try:
            from svrlab.tracking.runs import log_folder

            with store.lock():
                reply = log_folder(store.connect(), store, Request.model_validate_json(line))
        except Exception as error:  # whatever failed, the results are safe in their folder
            reply = Reply(error=(str(error).strip() or repr(error)).splitlines()[0])
        replies.write(f"{reply.model_dump_json()}\n".encode())
        replies.flush()
        gc.freeze()
        gc.enable()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
