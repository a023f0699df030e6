import numpy as np

from svrlab.solver.row_cache import RowCache


def missing(cache, *rows):
    placement = cache.place(np.array(rows))
    return sorted(np.array(rows)[placement.order[placement.missing]])


def test_the_least_recently_used_row_leaves():
    cache = RowCache(rows=9, width=16, memory_bytes=2 * 16 * 8, patience=1, scratch=4)
    assert len(cache.values) == 4 + 2
    assert missing(cache, 0, 1) == [0, 1]
    assert missing(cache, 0) == []
    assert missing(cache, 2) == [2]
    assert missing(cache, 0, 1, 2) == [1]


def test_a_row_enters_only_on_its_patience_th_use():
    cache = RowCache(rows=9, width=16, memory_bytes=2**20, patience=2, scratch=4)
    assert [missing(cache, 5) for _ in range(3)] == [[5], [5], []]
