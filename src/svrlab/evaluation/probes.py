"""Points at which the config asks for predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from svrlab.data.encoding import encode_rows
from svrlab.data.schema import Schema
from svrlab.errors import SvrlabError
from svrlab.search.selection import Array


@dataclass(frozen=True)
class ProbePoints:
    labels: list[str]
    X: Array


def probe_points(probes: Sequence[float | dict[str, float | str]], schema: Schema) -> ProbePoints:
    columns = list(dict.fromkeys(feature.column for feature in schema.features))
    labels, rows = [], [np.empty((0, len(schema.features)))]
    for probe in probes:
        if isinstance(probe, dict):
            labels.append(", ".join(f"{name}={_plain(value)}" for name, value in probe.items()))
        elif len(columns) == 1:
            labels.append(_plain(probe))
        else:
            raise SvrlabError(
                f"probes: {probe:g} is one number, and there are {len(columns)} columns. "
                f"Give each a value, as in {{{columns[0]}: ..., {columns[1]}: ...}}."
            )
        values = probe if isinstance(probe, dict) else {columns[0]: probe}
        try:
            rows.append(encode_rows(schema, pd.DataFrame([values])).X)
        except SvrlabError as error:
            raise SvrlabError(f"probes ({labels[-1]}): {error}") from None
    return ProbePoints(labels, np.vstack(rows))


def _plain(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"
