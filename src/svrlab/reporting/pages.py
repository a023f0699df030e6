"""Fills the templates. Whatever is put into one is escaped for its format."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from svrlab.reporting import tables, wording

# An underscore inside a word is plain text, which keeps `svr_rbf` readable in the source.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|#$~&]|(?<![^\W_])_|_(?![^\W_])")
# These make a list or a rule at the start of a line, and are a sign or a decimal point elsewhere.
_LIST_MARKER = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+](?![\w.]))")


def write_page(template: str, path: Path, **content: Any) -> None:
    environment = _environment(is_html=template.endswith(".html"))
    page = environment.get_template(f"{template}.jinja").render(content)
    path.write_text(page, encoding="utf-8", newline="\n")


@cache
def _environment(*, is_html: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader("svrlab.reporting"),
        autoescape=is_html,
        finalize=None if is_html else _markdown_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(tables=tables, wording=wording, zip=zip)
    environment.filters["code_block"] = _markdown_code
    return environment


def _markdown_text(value: Any) -> str:
    if isinstance(value, Markup):
        return value
    text = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", wording.one_line(str(value)))
    return _LIST_MARKER.sub(r"\1\\\2", text)


def _markdown_code(code: str) -> Markup:
    """A fence that is longer than any run of backticks inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return Markup(f"{fence}\n{code.strip()}\n{fence}")
