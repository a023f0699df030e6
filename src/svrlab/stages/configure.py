"""Composes every experiment in params.yaml into the resolved files that later stages depend on."""

from svrlab.config.compose import compose
from svrlab.config.data import SOURCE_KEYS
from svrlab.config.experiment import OPERATIONAL_KEYS
from svrlab.config.library import Library
from svrlab.config.overrides import Override, parse
from svrlab.config.resolved import config_yaml, to_yaml
from svrlab.errors import SvrlabError
from svrlab.stages.project import CONFIGS, Files, Params
from svrlab.stages.train import check_experiment


def configure(params: Params) -> None:
    overrides = parse(params.overrides)
    for key in {"experiment", "out"} & {override.key for override in overrides}:
        raise SvrlabError(f"params.yaml: `overrides` cannot set '{key}'; `experiments` decides it.")
    CONFIGS.mkdir(parents=True, exist_ok=True)
    for name in params.experiments:
        try:
            chosen = [Override("experiment", name), *overrides]
            experiment = compose(chosen, Library(), project_seed=params.seed)
            check_experiment(experiment)
        except SvrlabError as error:
            raise SvrlabError(f"experiment {name}: {error}") from None
        source = experiment.data.model_dump(
            mode="json", include={*SOURCE_KEYS, "sha256", "test_path"}
        )
        operation = experiment.model_dump(mode="json", include=set(OPERATIONAL_KEYS))
        files = Files(name)
        for path, text in (
            (files.config, config_yaml(experiment)),
            (files.source, to_yaml(source)),
            (files.operation, to_yaml(operation)),
        ):
            path.write_text(text, encoding="utf-8", newline="\n")
