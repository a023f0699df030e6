"""How much a shuffled split flatters, on a grouped table and on one in time order."""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.analysis import analyse


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with parkinsons_updrs.csv and bike_hour.csv")
    folder = parser.parse_args().folder
    voices = pd.read_csv(folder / "parkinsons_updrs.csv").drop(columns="motor_UPDRS")
    voices["total_UPDRS"] = voices.pop("total_UPDRS")
    bikes = pd.read_csv(folder / "bike_hour.csv", nrows=4000)
    bikes = bikes.drop(columns=["dteday", "casual", "registered"])

    print("| Table | Split | Test RMSE | Test R² | Coverage |\n|---|---|--:|--:|--:|")
    for name, frame, role, column in [
        ("parkinsons_updrs", voices, "group", "subject#"),
        ("bike_hour, first 4,000 hours", bikes, "time", "instant"),
    ]:
        honest = f"data.{role}={column}"
        features = f"data.features=[{','.join(frame.columns[:-1].drop(column))}]"
        for split, overrides in [("shuffled", []), (f"`{honest}`", [honest])]:
            svr = analyse(frame, "models=[svr_rbf]", features, *overrides)["svr_rbf"]
            print(
                f"| {name} | {split} | {svr.test.rmse:.3g} | {svr.test.r2:.2f} "
                f"| {svr.intervals.test_coverage:.0%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
