"""A composed experiment as plain YAML: no defaults lists, no interpolation, every key present."""

import re
from pathlib import Path
from typing import Any

import yaml

from svrlab.config.experiment import OPERATIONAL_KEYS, Experiment
from svrlab.errors import SvrlabError


class _Dumper(yaml.SafeDumper):
    """Writes a key on each line and a list on one, as people do."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
        return super().represent_sequence(tag, sequence, flow_style=True)


class _Loader(yaml.SafeLoader):
    pass


# To PyYAML, 1e-3 is text. To Hydra, and to whoever edits a file, it is a number.
for _kind in (_Dumper, _Loader):
    _kind.add_implicit_resolver(
        "tag:yaml.org,2002:float",
        re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+$"),
        list("-+0123456789"),
    )


def config_yaml(experiment: Experiment) -> str:
    """Everything that decides the results, and nothing about where or how fast they are made."""
    return to_yaml(experiment.model_dump(mode="json", exclude=set(OPERATIONAL_KEYS)))


def to_yaml(tree: dict[str, Any]) -> str:
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        tree = yaml.load(path.read_bytes(), _Loader)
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
