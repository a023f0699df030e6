"""A composed experiment as plain YAML: no defaults lists, no interpolation, every key present."""

from pathlib import Path
from typing import Any

import yaml

from svrlab.config.experiment import OPERATIONAL_KEYS, Experiment
from svrlab.errors import SvrlabError


def config_yaml(experiment: Experiment) -> str:
    """Everything that decides the results, and nothing about where or how fast they are made."""
    return to_yaml(experiment.model_dump(mode="json", exclude=set(OPERATIONAL_KEYS)))


def to_yaml(tree: dict[str, Any]) -> str:
    return yaml.safe_dump(tree, sort_keys=False, allow_unicode=True, default_flow_style=None)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        tree = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise not_yaml(path, error) from None
    if not isinstance(tree, dict):
        raise SvrlabError(f"{path}: expected YAML with `key: value` lines.")
    return tree


def not_yaml(path: Path | str, error: Exception) -> SvrlabError:
    if isinstance(error, yaml.MarkedYAMLError) and (mark := error.problem_mark):
        where = path if mark.name.startswith("<") else mark.name
        return SvrlabError(f"{where}, line {mark.line + 1}: not valid YAML: {error.problem}.")
    return SvrlabError(f"{path}: {str(error).strip().splitlines()[0]}")
