import pytest

from svrlab.errors import SvrlabError
from svrlab.stages.output import check_folder, new_folder, publishing


def publish(out, files):
    check_folder(out)
    with publishing(out) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text()
        for path in folder.rglob("*")
        if path.is_file() and not path.name.startswith(".svrlab")
    }


def test_a_second_run_replaces_the_first_and_keeps_the_users_files(tmp_path):
    out = tmp_path / "a/b"
    publish(out, {"metrics.json": "1", "figures/old.png": "1"})
    (out / "figures/mine.png").write_text("mine")
    (out / "notes.txt").write_text("mine")
    publish(out, {"metrics.json": "2", "figures/new.png": "2"})
    assert contents(out) == {
        "metrics.json": "2",
        "figures/new.png": "2",
        "figures/mine.png": "mine",
        "notes.txt": "mine",
    }


def test_a_users_file_with_one_of_our_names_is_refused_before_any_work(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(SvrlabError, match=r"config\.yaml was not written by"):
        check_folder(tmp_path)
    with pytest.raises(SvrlabError, match="cannot write into"):
        check_folder(tmp_path / "config.yaml/run")


def test_a_clash_found_late_loses_neither_side(tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/fit.png").write_text("mine")
    with pytest.raises(SvrlabError, match="the results are in"):
        publish(tmp_path, {"figures/fit.png": "new"})
    assert (tmp_path / "figures/fit.png").read_text() == "mine"
    assert sorted(contents(tmp_path).values()) == ["mine", "new"]


@pytest.mark.parametrize("earlier", [{}, {"metrics.json": "1"}])
def test_an_interrupted_run_leaves_the_folder_as_it_was(tmp_path, earlier):
    out = tmp_path / "run"
    if earlier:
        publish(out, earlier)

    def interrupted():
        with publishing(out) as draft:
            (draft / "metrics.json").write_text("2")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert contents(tmp_path) == {f"run/{name}": text for name, text in earlier.items()}
    assert out.exists() == bool(earlier)


def test_runs_begun_together_get_folders_of_their_own_with_safe_names():
    first, second = new_folder("../a:b"), new_folder("../a:b")
    assert first != second
    assert first.parent.name == "runs"
    assert first.name.startswith("a_b-")
