import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from svrlab.reporting.index import write_index
from svrlab.reporting.pages import write_page

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def as_html(path):
    return MARKDOWN.render(path.read_text(encoding="utf-8"))


def test_a_name_stays_text_in_every_markdown_page(
    full_folder, full_results, awkward_text, tmp_path
):
    write_index({"homes": full_results.summary}, tmp_path)
    for path in (full_folder / "report.md", tmp_path / "README.md", tmp_path / "reproduction.md"):
        page = as_html(path)
        assert html.escape(awkward_text, quote=False) in page
        assert "<script>" not in page
        assert "<em>" not in page
    assert "<code>svrlab run '```'\n</code>" in as_html(full_folder / "report.md")


@settings(max_examples=60)
@given(text=st.text("a1 .)_*`[]()<>|#-+=~&\\!", min_size=1, max_size=8).filter(str.strip))
def test_any_description_is_one_plain_paragraph(full_results, tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "described.md"
    summary = full_results.summary.model_copy(update={"description": text})
    write_page("index.md", path, summaries={"homes": summary})
    assert f"<p>{html.escape(text.strip(), quote=False)}</p>" in as_html(path)


@pytest.mark.parametrize("width", [1280, 375])
def test_the_report_is_whole_and_in_order_in_a_browser(
    browser_page, full_folder, awkward_text, tmp_path, width
):
    alone = tmp_path / "report.html"
    alone.write_bytes((full_folder / "report.html").read_bytes())
    browser_page.set_viewport_size({"width": width, "height": 800})
    browser_page.goto(alone.as_uri())
    browser_page.eval_on_selector_all("details", "all => all.forEach(it => it.open = true)")

    assert browser_page.locator("h2").all_inner_texts() == [
        "Verdict",
        "Leaderboard",
        "What needs attention",
        "Figures",
        "How the data was read",
        "How to repeat the run",
    ]
    assert browser_page.inner_text("h1") == f"Predicting {awkward_text}"
    assert browser_page.locator("script, link, pre b").count() == 0
    shown = browser_page.eval_on_selector_all(
        "img", "all => all.map(it => it.naturalWidth > 0 && it.alt.length > 20)"
    )
    assert shown == [True] * len(list((full_folder / "figures").iterdir()))
    assert browser_page.evaluate("document.documentElement.scrollWidth") <= width
