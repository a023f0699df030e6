import time

from svrlab.search import progress
from svrlab.search.progress import show_progress

LABEL = "[bold]price[/x] {0} :smile:"


def watch(capsys, wanted):
    seen, give_up = "", time.monotonic() + 30
    while wanted not in seen and time.monotonic() < give_up:
        time.sleep(0.01)
        captured = capsys.readouterr()
        assert captured.out == ""
        seen += captured.err
    return seen


def test_without_a_terminal_plain_lines_come_even_while_nothing_advances(capsys, monkeypatch):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0.02)
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    with show_progress(LABEL) as shown:
        shown.add(1000)
        assert f"{LABEL}: 0/1000 paths" in watch(capsys, "0/1000")
        shown.advance(1)
        seen = watch(capsys, "left")
    assert "1/1000 paths" in seen
    assert "left" in seen
    assert "\x1b" not in seen


def test_a_terminal_gets_a_bar_with_the_label_as_typed(capsys, monkeypatch):
    for name, value in {"TTY_COMPATIBLE": "1", "TERM": "xterm", "COLUMNS": "120"}.items():
        monkeypatch.setenv(name, value)
    with show_progress(LABEL) as shown:
        shown.add(4)
        shown.advance(2)
        seen = watch(capsys, "2/4")
    assert LABEL in seen
    assert "━" in seen
    assert "2/4 paths" in seen
