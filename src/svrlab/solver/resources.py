"""What one fit may use of the machine."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Resources:
    """Limits for one fit or path. They change its speed, never its result."""

    memory_bytes: int
    threads: int = 1
    # Called a few times a second; it raises to abandon the fit (Ctrl-C, a deadline).
    check: Callable[[], None] = lambda: None
