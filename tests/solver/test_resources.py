from types import SimpleNamespace

import psutil
import pytest

from svrlab.solver import resources

GIB = 2**30


@pytest.mark.parametrize(
    ("membership", "limits", "expected"),
    [
        (None, {}, 64 * GIB),
        ("0::/", {"memory.max": "max"}, 64 * GIB),
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": 5 * GIB}, 4 * GIB),
        ("3:cpu:/x\n2:memory:/x", {"memory/memory.limit_in_bytes": 3 * GIB}, 2 * GIB),
    ],
)
def test_available_memory_respects_control_groups(
    tmp_path, monkeypatch, membership, limits, expected
):
    for name, limit in limits.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{limit}\n", encoding="utf-8")
    if membership:
        (tmp_path / "own").write_text(membership, encoding="utf-8")
    monkeypatch.setattr(resources, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(resources, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64 * GIB))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=GIB))
    assert resources.available_memory() == expected
    assert resources.default_memory_bytes() == expected // 2
