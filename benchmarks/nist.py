"""Printed equations against NIST's certified linear regressions."""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.analysis import analyse
from svrlab.models.equation import coefficients


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with certified.json and a CSV file for each set")
    folder = parser.parse_args().folder
    certified = json.loads((folder / "certified.json").read_text(encoding="utf-8"))
    certified.pop("credit", None)

    print("| Set | Degree | Error in R² | Digits of the worst coefficient |\n|---|--:|--:|--:|")
    passed = True
    for name, facts in certified.items():
        frame = pd.read_csv(folder / f"{name}.csv")[[*facts["features"], facts["target"]]]
        analysis = analyse(
            frame,
            "models=[ols]",
            f"model.ols.params.degree={facts['degree']}",
            f"data.features=[{','.join(facts['features'])}]",
            "validation.scheme=in_sample",
        )
        found = coefficients(analysis.training.shipped.model)
        ordered = [found[term] for term in sorted(found, key=lambda term: (len(term), term))]
        worst = np.abs(np.array(ordered) / facts["coefficients"] - 1).max()
        digits = -np.log10(max(worst, 1e-15))
        r2_error = abs(analysis["ols"].train.r2 - facts["r2"])
        passed &= digits >= 6 and r2_error <= 1e-6
        print(f"| {name} | {facts['degree']} | {r2_error:.0e} | {digits:.1f} |")
    raise SystemExit(0 if passed else "A set is short of six digits.")


if __name__ == "__main__":
    main()
