"""How MLflow's UI shows an experiment. Left alone, it opens on traces and shows no metric."""

import json

from svrlab.evaluation.summary import Summary
from svrlab.reporting.metrics import flat_metrics

_VIEW = "leaderboard"
_SEARCHED = 4  # parameters shown


def experiment_tags(summary: Summary) -> dict[str, str]:
    """The experiment's kind, and a saved view with the columns that are worth comparing."""
    models = [*summary.models.values(), *summary.variants.values()]
    logged = {name for model in models for name in flat_metrics(model)}
    scores = [f"{part}_{summary.metric}" for part in ("cv", "test", "train")]
    metrics = [name for name in (*scores, "test_r2", "n_support") if name in logged]
    params = list(dict.fromkeys(name for model in models for name in model.searched))[:_SEARCHED]
    columns = [
        *(f"metrics.`{name}`" for name in dict.fromkeys(metrics)),
        *(f"params.`{name}`" for name in (*params, "seed", "table")),
    ]
    view = {
        "name": "Leaderboard",
        "createdAt": 0,
        "state": json.dumps({"selectedColumns": columns}),
    }
    return {
        "mlflow.experimentKind": "custom_model_development",
        f"mlflow.sharedViewState.{_VIEW}": json.dumps(view),
    }


def leaderboard_page(experiment_id: str) -> str:
    # The UI's GenAI switch outranks the experiment's kind, and the address outranks the switch.
    query = f"workflowType=machine_learning&viewStateShareKey={_VIEW}"
    return f"#/experiments/{experiment_id}/runs?{query}"
