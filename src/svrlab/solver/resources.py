"""What one fit may use of the machine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil
from joblib import cpu_count

_CGROUP_ROOT = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


@dataclass(frozen=True)
class Resources:
    """Limits for one fit or path. They change its speed, never its result."""

    memory_bytes: int
    threads: int = 1
    # Called a few times a second; it raises to abandon the fit (Ctrl-C, a deadline).
    check: Callable[[], None] = lambda: None


def available_memory() -> int:
    """Bytes that this process can still take, within the limits of any container around it."""
    available = psutil.virtual_memory().available
    for limit in _cgroup_limits():
        available = min(available, max(limit - psutil.Process().memory_info().rss, 0))
    return available


def default_memory_bytes() -> int:
    """Half of the available memory, which leaves room for the data and for other programs."""
    return available_memory() // 2


@cache
def default_threads() -> int:
    """The cores that this process may use."""
    return cpu_count()


def _cgroup_limits() -> Iterator[int]:
    """The memory limits of this process's Linux control groups and of their ancestors."""
    if not _OWN_CGROUPS.exists():
        return
    for line in _OWN_CGROUPS.read_text(encoding="utf-8").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:  # version 2
            root, name = _CGROUP_ROOT, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = _CGROUP_ROOT / "memory", "memory.limit_in_bytes"
        else:
            continue
        own = Path(group.lstrip("/"))
        for file in (root / folder / name for folder in (own, *own.parents)):
            if file.exists() and (text := file.read_text(encoding="utf-8").strip()) != "max":
                yield int(text)
