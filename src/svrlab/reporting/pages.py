"""Fills the templates. Whatever is put into one is escaped for its format."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from svrlab.reporting import tables, wording

# An underscore inside a word is plain text, which keeps `svr_rbf` readable in the source.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|#$~&]|(?<![^\W_])_|_(?![^\W_])|^[-+](?=[-\s])")


def write_page(template: str, path: Path, **content: Any) -> None:
    is_html = template.endswith(".html")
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
    page = environment.get_template(f"{template}.jinja").render(content)
    path.write_text(page, encoding="utf-8", newline="\n")


def _markdown_text(value: Any) -> str:
    if isinstance(value, Markup):
        return value
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", wording.one_line(str(value)))


def _markdown_code(code: str) -> Markup:
    """A fence that is longer than any run of backticks inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return Markup(f"{fence}\n{code.strip()}\n{fence}")
