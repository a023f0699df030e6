"""Time and peak memory of one RBF fit on large tables, exact and approximate.

The data is Friedman's first problem, standardised, with C = 1, gamma = 0.1 and epsilon = 0.1.
Each fit has a new process, and memory is that whole process's peak. The error is on 10,000 other
rows, in the target's units; the noise alone gives about 1.
"""

import argparse
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVR

from benchmarks.markdown import duration, megabytes, print_head, print_machine, print_row, ratio
from benchmarks.measure import Measurement, Runner
from benchmarks.peers import INTELEX, LIBSVM, OURS, Tool
from benchmarks.tables import friedman

C, GAMMA, EPSILON = 1.0, 0.1, 0.1
CACHE_MB = 1400  # for every tool, which leaves the process room within 2 GB
_LEAST_CAP_SECONDS = 15

_fitted: list[Any] = []  # in a runner's process, from the timed call to the one that scores


@dataclass(frozen=True)
class Rows:
    X: NDArray[np.float64]
    y: NDArray[np.float64]
    X_test: NDArray[np.float64]
    y_test: NDArray[np.float64]
    y_unit: float


def standardised(rows: int) -> Rows:
    train, test = friedman(rows), friedman(10_000, seed=1)
    scaler, centre, unit = StandardScaler().fit(train.X), train.y.mean(), train.y.std()
    return Rows(
        *(scaler.transform(train.X), (train.y - centre) / unit),
        *(scaler.transform(test.X), (test.y - centre) / unit),
        y_unit=unit,
    )


def exact(tool: Tool) -> Any:
    return tool.regressor("SVR", C=C, gamma=GAMMA, epsilon=EPSILON, cache_size=CACHE_MB)


def approximate() -> Any:
    from svrlab import ApproximateSVR

    return ApproximateSVR(C=C, gamma=GAMMA, epsilon=EPSILON)


def nystroem(components: int, passes: int) -> Any:
    return make_pipeline(
        Nystroem(gamma=GAMMA, n_components=components, random_state=0),
        LinearSVR(C=C, epsilon=EPSILON, max_iter=passes, random_state=0),
    )


def report(
    method: str, build: Callable[[], Any], data: Rows, cap: float, ours: Measurement | None = None
) -> Measurement:
    small = standardised(3000)
    with Runner(partial(_fit, build, small.X, small.y)) as runner:
        fit = runner.measure(partial(_fit, build, data.X, data.y), cap)
        stopped, error = fit.result is None, "–"
        if not stopped:
            rmse = runner.measure(partial(_rmse, data.X_test, data.y_test), math.inf).result
            error = f"{rmse * data.y_unit:.4f}"
    print_row(
        *(f"{len(data.y):,}", method, duration(fit.seconds, stopped)),
        ratio(fit.seconds / ours.seconds, stopped) if ours else "",
        *(megabytes(fit.peak_bytes), error),
    )
    return fit


def _fit(build: Callable[[], Any], X: NDArray[np.float64], y: NDArray[np.float64]) -> bool:
    _fitted[:] = [build().fit(X, y)]
    return True


def _rmse(X: NDArray[np.float64], y: NDArray[np.float64]) -> float:
    return float(root_mean_squared_error(y, _fitted[0].predict(X)))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    numbers: dict[str, Any] = {"nargs": "*", "type": int}
    parser.add_argument("--exact", default=[1000, 10_000, 100_000], metavar="ROWS", **numbers)
    parser.add_argument("--approximate", default=[1_000_000], metavar="ROWS", **numbers)
    parser.add_argument("--subsamples", default=[50_000, 100_000], metavar="ROWS", **numbers)
    parser.add_argument("--components", default=[100, 300], help="of Nystroem", **numbers)
    # On 100,000 rows, 20 passes came within 1% of the converged error in a third of the time.
    parser.add_argument("--passes", type=int, default=20, help="LinearSVR's max_iter")
    parser.add_argument(
        "--cap", type=float, default=10, metavar="TIMES", help="stop a rival at this times our time"
    )
    options = parser.parse_args(arguments)

    def cap(ours: Measurement) -> float:
        return float(max(_LEAST_CAP_SECONDS, options.cap * ours.seconds))

    print_machine()
    columns = ("Rows", "Method", "Time", "Against ours", "Peak memory", "Held-out RMSE")
    if options.exact:
        print_head("One exact fit", *columns)
    for rows in options.exact:
        data = standardised(rows)
        ours = report(OURS.name, partial(exact, OURS), data, math.inf)
        for peer in (LIBSVM, INTELEX):
            report(peer.name, partial(exact, peer), data, cap(ours), ours)

    if options.approximate:
        print_head("One approximate fit", *columns)
    for rows in options.approximate:
        data = standardised(rows)
        ours = report("svrlab's ApproximateSVR", approximate, data, math.inf)
        for count in options.components:
            build = partial(nystroem, count, options.passes)
            name = f"Nystroem({count}), LinearSVR(max_iter={options.passes})"
            report(name, build, data, cap(ours), ours)
        for count in options.subsamples:
            # The rows are independent draws, so the first ones are a random sample.
            sample = replace(data, X=data.X[:count], y=data.y[:count])
            report(
                "svrlab's exact SVR on a subsample", partial(exact, OURS), sample, cap(ours), ours
            )


if __name__ == "__main__":
    main()
