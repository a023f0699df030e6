"""The manual's examples run, its links lead somewhere, and it names every key."""

import re
import sys
from pathlib import Path
from typing import get_args, get_origin

import pytest

from svrlab.config.experiment import Experiment
from svrlab.config.section import Section

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(bash|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_a_pages_examples_run_in_order_in_an_empty_folder(page, tmp_path, command):
    for language, code in blocks(page):
        program = ["bash", "-euc"] if language == "bash" else [sys.executable, "-c"]
        assert "Traceback" not in command(*program, code, cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def keys(section, prefix=""):
    for name, field in section.model_fields.items():
        kinds = [field.annotation, *get_args(field.annotation)]
        inner = [
            k
            for k in kinds
            if get_origin(k) is None and isinstance(k, type) and issubclass(k, Section)
        ]
        if not inner or prefix.startswith("studies") or name == "variants":
            yield prefix + name + (".NAME" if name == "variants" else "")
        else:
            named = ".NAME" if get_origin(field.annotation) is dict else ""
            yield from keys(inner[0], f"{prefix}{name}{named}.")


def test_the_configuration_page_names_every_key():
    text = (ROOT / "docs/configuration.md").read_text("utf-8")
    assert [key for key in keys(Experiment) if f"`{key}`" not in text] == []
