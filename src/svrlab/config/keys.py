"""What the typed configuration says about a dotted key, and its complaints in plain words."""

from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from svrlab.config.experiment import Experiment
from svrlab.errors import SvrlabError, suggest


def type_at(path: Sequence[str | int]) -> Any:
    """The type that a key holds, or None if there is no such key."""
    kind: Any = Experiment
    for part in path:
        if _is_section(kind) and part in kind.model_fields:
            kind = _bare(kind.model_fields[part].annotation)
        elif get_origin(kind) in (dict, list):
            kind = _bare(get_args(kind)[-1])
        else:
            return None
    return kind


def split_key(key: str) -> list[str]:
    """At its dots, except those in a column's name: data.types.Sepal.Length has three parts."""
    parts = key.split(".", 2)
    by_column = parts[0] == "data" and get_origin(type_at(parts[:2])) is dict
    return parts if by_column and parts[1] != "corrections" else key.split(".")


def validate(tree: dict[str, Any]) -> Experiment:
    try:
        return Experiment.model_validate(tree)
    except ValidationError as error:
        # A misspelt key also makes the intended one missing: name the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    path = first["loc"]
    if first["type"] == "extra_forbidden":
        raise unknown_key(path)
    while path and type_at(path) is None:  # pydantic appends the members of a union
        path = path[:-1]
    key = ".".join(map(str, path))
    if first["type"] == "value_error":
        reason = str(first["ctx"]["error"])
        raise SvrlabError(reason if key in reason else f"{key}: {reason}")
    if first["type"] == "missing":
        raise SvrlabError(f"{key} is not set.")
    if first["type"] == "too_short" and not first["input"]:
        raise SvrlabError(f"{key} is empty.")
    reason = first["msg"].replace("Input should", "should").partition(", unable to parse")[0]
    if first["type"] == "model_type":
        reason = (
            f"is a section; set its keys, such as {key}.{next(iter(type_at(path).model_fields))}"
        )
        raise SvrlabError(f"{key} {reason}.")
    hint = " Put it in quotes." if first["type"] == "string_type" else ""
    raise SvrlabError(f"{key}: {reason}, not {first['input']!r}.{hint}")


def unknown_key(path: Sequence[str | int]) -> SvrlabError:
    parent, name = path[:-1], str(path[-1])
    section = type_at(parent)
    fields = section.model_fields if _is_section(section) else {}
    prefix = "".join(f"{part}." for part in parent)
    elsewhere = [
        f"{prefix}{field}.{name}"
        for field in fields
        if field == "grid"
        or (_is_section(inner := type_at([*parent, field])) and name in inner.model_fields)
    ]
    hint = suggest(name, fields)
    if elsewhere and not ("grid" in fields and hint.startswith("Did")):
        hint = f"Did you mean '{elsewhere[0]}'?"
    else:
        hint = hint.replace("mean '", f"mean '{prefix}")
    return SvrlabError(f"Unknown key '{prefix}{name}'. {hint}")


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _bare(kind: Any) -> Any:
    """A type without its constraints and without `| None`."""
    if get_origin(kind) is Annotated:
        return _bare(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        members = [member for member in get_args(kind) if member is not NoneType]
        if len(members) == 1:
            return _bare(members[0])
    return kind
