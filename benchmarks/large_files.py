"""Time and peak memory of reading a table for training, and of predicting a file.

The table has eight measurements, a category, a date, an identifier and the target. The model is
linear, so that the times are those of reading and writing. Memory is the peak above the idle
process.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from benchmarks.markdown import duration, megabytes, print_head, print_machine, print_row
from benchmarks.measure import Runner
from svrlab.config.data import DataConfig
from svrlab.data.loading import load_dataset
from svrlab.evaluation.intervals import feature_ranges
from svrlab.models.table_model import TableModel
from svrlab.prediction.batch import predict_file
from svrlab.prediction.predictor import Predictor

CAP_SECONDS = 900
WRITERS = {
    "CSV": partial(pd.DataFrame.to_csv, index=False),
    "CSV, decimal commas": partial(pd.DataFrame.to_csv, index=False, sep=";", decimal=","),
    "Parquet": pd.DataFrame.to_parquet,
}


def sales(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(100, 30, (rows, 8)).round(4)).add_prefix("x")
    return frame.assign(
        y=frame.sum(axis=1).round(2),
        town=rng.choice(["Oslo", "Bergen", "Tromsø"], rows),
        sold=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, rows), "D"),
        id=[f"r{i}" for i in range(rows)],
    )


def small_predictor() -> Predictor:
    dataset = load_dataset(DataConfig(target="y"), frame=sales(1000))
    categorical = tuple(j for j, feature in enumerate(dataset.schema.features) if feature.levels)
    model = TableModel(LinearRegression(), categorical).fit(dataset.X, dataset.y)
    residuals = np.sort(np.abs(dataset.y - model.predict(dataset.X)))
    return Predictor("ols", dataset.schema, model, residuals, feature_ranges(dataset.X))


def read(path: Path) -> int:
    return len(load_dataset(DataConfig(path=str(path), target="y")).y)


def predict(predictor: Predictor, path: Path) -> int:
    return predict_file(predictor, path, path.with_stem("out")).rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[100_000, 1_000_000])
    sizes = parser.parse_args().rows
    print_machine()
    print_head("Large files", "Rows", "Format", "Size", "Read", "Memory", "Predict", "Memory")
    predictor = small_predictor()
    with tempfile.TemporaryDirectory() as folder:
        for rows in sizes:
            frame = sales(rows)
            for name, write in WRITERS.items():
                path = Path(folder, "table.parquet" if name == "Parquet" else "table.csv")
                write(frame, path)
                cells = []
                for call in (partial(read, path), partial(predict, predictor, path)):
                    with Runner(small_predictor) as runner:
                        run = runner.measure(call, CAP_SECONDS)
                    cells += [duration(run.seconds, run.result is None), megabytes(run.added_bytes)]
                print_row(f"{rows:,}", name, megabytes(path.stat().st_size), *cells)


if __name__ == "__main__":
    main()
