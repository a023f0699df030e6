"""From conf/ and overrides to a validated Experiment."""

import json
import warnings
from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from svrlab.config.data import SOURCE_KEYS
from svrlab.config.experiment import OPERATIONAL_KEYS, Experiment
from svrlab.config.keys import type_at, unknown_key, validate
from svrlab.config.library import GROUPS, SHIPPED, Library
from svrlab.config.overrides import Override, literal
from svrlab.config.resolved import not_yaml, read_yaml
from svrlab.errors import SvrlabError, suggest

Tree = dict[str, Any]

_ABOUT_THE_SOURCE = ("sha256", "test_path", "credit", "corrections")
_RANGES = {"linspace", "geomspace"}
_UNREADABLE = (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, OSError)


def compose(
    overrides: Sequence[Override],
    library: Library,
    *,
    saved: Path | None = None,
    project_seed: Any = None,
) -> Experiment:
    """Compose the experiment that the overrides choose, or start from a `saved` config.yaml.

    `project_seed` applies unless the experiment or an override sets a seed of its own.
    """
    choices = {item.key: item.value for item in overrides if _is_choice(item)}
    changes = [item for item in overrides if not _is_choice(item)]
    if saved is None:
        written = _from_library(library, {"experiment": choices.get("experiment")})
        regrouped = choices.keys() - {"experiment"}
        tree = _from_library(library, choices) if regrouped else deepcopy(written)
    elif choices.keys() - {"validation"}:
        raise SvrlabError(f"{saved} already fixes the experiment and its data. Override its keys.")
    else:
        written = literal(read_yaml(saved))
        tree = deepcopy(written)

    if preset := choices.get("validation"):
        # Hydra alone would let the experiment's own keys win over the preset that was asked for.
        _set(tree, ["validation"], _load(library.find("validation", preset)))
    if project_seed is not None:
        tree.setdefault("seed", project_seed)
    _add_models(tree, changes, library, complete=saved is not None)
    _replace_source(tree, changes)
    for change in changes:
        if change.delete:
            _delete(tree, change.path)
        else:
            _set(tree, change.path, change.value)
    experiment = _finish(tree, choices.get("experiment") or choices.get("data"))

    if saved is None and not choices.get("experiment"):
        return experiment
    try:
        _add_models(written, [], library, complete=saved is not None)
        original = _finish(written, experiment.name)
        overridden = {*original.overridden, *_differences(original, experiment)}
    except SvrlabError:  # the file leaves something for the overrides to supply
        overridden = {change.key for change in changes if change.path[0] not in OPERATIONAL_KEYS}
    return experiment.model_copy(update={"overridden": sorted(overridden)})


def _is_choice(override: Override) -> bool:
    return override.key in GROUPS and not isinstance(override.value, dict)


def _from_library(library: Library, choices: dict[str, Any]) -> Tree:
    chosen = {group: str(name) for group, name in choices.items() if name is not None}
    files = [library.find(group, name) for group, name in chosen.items()]
    if "experiment" in chosen and b"@package _global_" not in files[0].read_bytes():
        raise SvrlabError(f"{files[0]}: its first line must be `# @package _global_`.")
    own, *others = library.folders
    search_path = json.dumps(
        [f"file://{folder.as_posix()}" for folder in others], ensure_ascii=False
    )
    arguments = [f"{group}='{name}'" for group, name in chosen.items()]
    # Hydra wants its root in the first folder, where a user need not have one.
    ConfigStore.instance().store("svrlab", _load(SHIPPED / "conf/config.yaml"))
    try:
        with hydra.initialize_config_dir(str(own), version_base="1.3"), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about `_self_`, whose default place is what we want
            config = hydra.compose("svrlab", [*arguments, f"hydra.searchpath={search_path}"])
    except _UNREADABLE as error:
        raise not_yaml(files[0] if files else own / "config.yaml", error) from None
    return _merged(_own_defaults(own / "config.yaml"), OmegaConf.to_container(config))


def _own_defaults(path: Path) -> Tree:
    """The settings in the user's conf/config.yaml, which every experiment starts from."""
    tree = _load(path) if path.is_file() else {}
    tree.pop("defaults", None)
    for key in tree.keys() - Experiment.model_fields.keys():
        raise SvrlabError(
            f"{path}: {unknown_key([key])}\n"
            "If that folder is another program's, name a different one with --config-dir."
        )
    return tree


def _load(path: Path) -> Tree:
    try:
        tree = OmegaConf.to_container(OmegaConf.load(path))
    except _UNREADABLE as error:
        raise not_yaml(path, error) from None
    if not isinstance(tree, dict):
        raise SvrlabError(f"{path}: expected YAML with `key: value` lines.")
    return cast(Tree, tree)


def _add_models(
    tree: Tree, changes: Sequence[Override], library: Library, *, complete: bool
) -> None:
    """Put each model's file under what the tree says about it, for every model that is named."""
    own = tree.setdefault("model", {})
    if not isinstance(own, dict):
        raise SvrlabError("model: holds each model's settings. Choose models with models=[a,b].")
    probe = {"models": tree.get("models", Experiment.model_fields["models"].default), "model": {}}
    for change in [Override("model", own), *changes]:
        if change.key == "model" and not isinstance(change.value, dict):
            raise SvrlabError(f"Choose models with models=[{change.value}].")
        if change.path[0] in probe and not change.delete:
            _set(probe, change.path, change.value)
    selected = probe["models"] if isinstance(probe["models"], list) else []
    files = library.files("model")
    known = [*files, *own]
    for name in dict.fromkeys(map(str, [*selected, *probe["model"]])):
        settings = probe["model"].get(name)
        if name in files:
            if not (complete and name in own):
                own[name] = _merged(_load(files[name]), own.get(name) or {})
        elif not (isinstance(settings, dict) and "estimator" in settings):
            others = [other for other in known if other != name]
            raise SvrlabError(f"Unknown model '{name}'. {suggest(name, others)}")


def _replace_source(tree: Tree, changes: Sequence[Override]) -> None:
    """A source given as an override takes the place of the one in the files."""
    data = tree.get("data")
    for change in changes:
        match change.path:
            case ["data", key] if key in SOURCE_KEYS and isinstance(data, dict):
                is_same = data.get(key) and (key == "generator" or data[key] == change.value)
                if not (change.delete or is_same):
                    for stale in (*SOURCE_KEYS, *_ABOUT_THE_SOURCE):
                        data.pop(stale, None)


def _finish(tree: Tree, name: str | None) -> Experiment:
    try:
        tree = cast(Tree, OmegaConf.to_container(OmegaConf.create(tree), resolve=True))
    except OmegaConfBaseException as error:
        reason = str(error).splitlines()[0]
        raise SvrlabError(f"{error.full_key}: {reason}. Write a literal ${{ as \\${{.") from None
    data = tree.setdefault("data", {})
    source = (data.get("path") or data.get("url")) if isinstance(data, dict) else None
    stem = Path(str(source or "")).name.partition(".")[0]
    tree.setdefault("name", name or stem or "table")
    experiment = validate(tree)
    selected = {name: experiment.model[name] for name in experiment.models}
    return experiment.model_copy(update={"model": selected})


def _merged(base: Any, update: Any) -> Any:
    if isinstance(base, dict) and isinstance(update, dict) and not _RANGES & update.keys():
        return base | {key: _merged(base.get(key), value) for key, value in update.items()}
    return deepcopy(update)


def _set(tree: Tree, path: Sequence[str], value: Any) -> None:
    for part in reversed(path[1:]):
        value = {part: value}
    tree[path[0]] = _merged(tree.get(path[0]), value)


def _delete(tree: Tree, path: Sequence[str]) -> None:
    """Remove a key, which brings back its default."""
    node: Any = tree
    for part in path[:-1]:
        node = node.get(part) if isinstance(node, dict) else None
    if isinstance(node, dict) and path[-1] in node:
        del node[path[-1]]
    elif type_at(path) is None:
        raise unknown_key(path)


def _differences(original: Experiment, changed: Experiment) -> Iterator[str]:
    ignored = {*OPERATIONAL_KEYS, "overridden", "name"}
    before, after = original.model_dump(exclude=ignored), changed.model_dump(exclude=ignored)
    for name in original.model.keys() ^ changed.model.keys():  # `models` already tells of these
        before["model"][name] = after["model"][name] = None
    return _unequal(before, after, "")


def _unequal(before: Any, after: Any, key: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before | after:
            yield from _unequal(before.get(name), after.get(name), f"{key}.{name}")
    elif before != after:
        yield key[1:]
