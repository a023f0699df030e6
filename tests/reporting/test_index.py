from svrlab.reporting.index import write_index


def test_the_index_links_every_experiment_and_gives_its_verdict(make_results, tmp_path):
    summary = make_results().summary
    write_index({"homes": summary, "new #2": summary}, tmp_path)
    for file, report in (("index.html", "report.html"), ("README.md", "report.md")):
        page = (tmp_path / file).read_text(encoding="utf-8")
        assert f"homes/{report}" in page
        assert f"new%20%232/{report}" in page
        assert page.count(summary.verdict.text) == 2
    assert "No experiment lists" in (tmp_path / "reproduction.md").read_text(encoding="utf-8")


def test_reproduction_sets_each_figure_beside_both_solvers_and_the_verdict(make_results, tmp_path):
    summary = make_results(everything=True).summary
    miss = {"measure": "at 6.5", "expected": "170,370", "ours": 170418.24, "status": "MISS"}
    blank = dict.fromkeys(["libsvm", "ours_tight", "libsvm_tight"])
    pins = [*summary.pins, summary.pins[0].model_copy(update=miss | blank)]
    write_index({"homes": summary.model_copy(update={"pins": pins})}, tmp_path)
    page = (tmp_path / "reproduction.md").read_text(encoding="utf-8")
    assert "| base (in-sample) | r2 | 0.7516 | 0.75161 | 0.75152 | 0.75150 | 0.75150 | ok |" in page
    assert "| at 6.5 | 170,370 | – | 170,418.2 | – | – | MISS |" in page
    assert "1 reproduced, 1 missed" in page
    assert summary.verdict.text in page
