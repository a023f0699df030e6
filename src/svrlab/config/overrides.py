"""`key=value` arguments: Hydra's grammar, except that paths and column names are taken as typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product
from math import prod
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob
from hydra.errors import HydraException

from svrlab.config.keys import split_key, type_at
from svrlab.config.library import GROUPS, Library
from svrlab.errors import SvrlabError

MOST_JOBS = 10_000
# A name in a list: quoted, or up to the next comma that is outside brackets.
_ITEM = re.compile(r"""\s*("[^"]*"|'[^']*'|(?:\([^()]*\)|\[[^\[\]]*\]|[^,])+)\s*(?:,|$)""")


@dataclass(frozen=True)
class Override:
    key: str
    value: Any = None
    delete: bool = False

    @property
    def path(self) -> list[str]:
        return split_key(self.key)


@dataclass(frozen=True)
class Job:
    overrides: list[Override]
    label: str  # what sets it apart in a sweep: "seed=1 validation.folds=3"


def parse(arguments: Sequence[str]) -> list[Override]:
    """The overrides of a single run."""
    return [_choices(argument, None)[0] for argument in arguments]


def sweep(arguments: Sequence[str], library: Library) -> list[Job]:
    """One job for each combination of the swept values."""
    axes = [_choices(argument, library) for argument in arguments]
    if not 0 < prod(map(len, axes)) <= MOST_JOBS:
        raise _wrong_size()
    jobs = []
    for chosen in product(*axes):
        swept = [item for item, axis in zip(chosen, axes, strict=True) if len(axis) > 1]
        jobs.append(Job(list(chosen), " ".join(f"{item.key}={item.value}" for item in swept)))
    return jobs


def literal(value: Any) -> Any:
    """The value, with its text safe from OmegaConf's `${...}` interpolation."""
    if isinstance(value, str):
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return value


def _choices(argument: str, sweep_over: Library | None) -> list[Override]:
    key, equals, text = argument.partition("=")
    key = key.strip().lstrip("+")
    if key.startswith("~"):
        return [Override(key[1:], delete=True)]
    if not (key and equals):
        raise SvrlabError(
            f"'{argument}' is not key=value. Quote a value with spaces: 'data.target=sale price'."
        )
    kind = type_at(split_key(key))
    asks_for_sweep = sweep_over is not None and text.startswith("choice(")
    if key == "models" or kind not in (str, list[str]) or asks_for_sweep:
        values = _by_grammar(key, text, sweep_over)
    elif not text or (text == "null" and not key.startswith("data.")):
        return [Override(key, delete=True)]
    elif kind == list[str] and text.startswith("[") and text.endswith("]"):
        values = [literal([_unquote(item.strip()) for item in _ITEM.findall(text[1:-1].strip())])]
    else:
        values = [literal(_unquote(text))]
    if kind == list[str]:
        values = [value if isinstance(value, list) else [value] for value in values]
    return [Override(key, value) for value in values]


def _by_grammar(key: str, text: str, sweep_over: Library | None) -> list[Any]:
    is_file_name = key in GROUPS and re.fullmatch(r"[\w-]+", text) and text != "null"
    if is_file_name or text == ",":  # in any script; the comma is for data.decimal
        return [text]
    try:
        parsed = OverridesParser.create().parse_override(f"key={text}")
    except HydraException:
        raise SvrlabError(
            f"{key}: cannot read '{text}'. Write a list as [1,10], without a space after '=', "
            "and put text in quotes."
        ) from None
    if not parsed.is_sweep_override():
        return [parsed.value()]
    if sweep_over is None:
        is_single = type_at(split_key(key)) in (int, float, bool) or key in GROUPS
        remedy = "Give one" if is_single else "Write a list in brackets, as in [1,10]"
        raise SvrlabError(
            f"{key}={text} has several values. {remedy}, or sweep with `svrlab run -m`."
        )
    if isinstance(pattern := parsed.value(), Glob):
        return pattern.filter(list(sweep_over.files(key)))
    if not parsed.is_discrete_sweep():
        raise SvrlabError(f"{key}: sweep over a,b,c or range(...); an interval has no end.")
    texts = list(islice(parsed.sweep_string_iterator(), MOST_JOBS + 1))
    if len(texts) > MOST_JOBS:
        raise _wrong_size()
    return [_by_grammar(key, each, None)[0] for each in texts]


def _wrong_size() -> SvrlabError:
    return SvrlabError(f"A sweep must have between 1 and {MOST_JOBS:,} jobs.")


def _unquote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
