"""The train and evaluate stages on a DataFrame, without files, figures or MLflow."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from svrlab.config.compose import compose
from svrlab.config.experiment import Experiment
from svrlab.config.library import Library
from svrlab.config.overrides import parse
from svrlab.data.dataset import Dataset
from svrlab.data.loading import load_dataset
from svrlab.evaluation.results import Results
from svrlab.evaluation.summary import ModelSummary, Summary
from svrlab.search.execution import Execution
from svrlab.stages.evaluate import evaluate
from svrlab.stages.train import Training, check_experiment, train


@dataclass(frozen=True)
class Analysis:
    dataset: Dataset
    training: Training
    results: Results

    @property
    def summary(self) -> Summary:
        return self.results.summary

    def __getitem__(self, model: str) -> ModelSummary:
        return (self.summary.models | self.summary.variants)[model]

    def notices(self, model: str | None = None) -> str:
        return " ".join(notice.text for notice in self.summary.notices if notice.model == model)


@cache
def configure(*overrides: str) -> Experiment:
    experiment = compose(parse(overrides), Library())
    check_experiment(experiment)
    return experiment


def analyse(frame: pd.DataFrame | None, *overrides: str) -> Analysis:
    """The target is the frame's last column. With no frame, the overrides name the data."""
    target = [] if frame is None else [f"data.target={frame.columns[-1]}"]
    experiment = configure(*target, *overrides)
    dataset = load_dataset(experiment.data, frame=frame)
    training = train(experiment, dataset, Execution(n_jobs=experiment.n_jobs))
    return Analysis(dataset, training, evaluate(experiment, dataset, training))
