"""From a source to a `Dataset`."""

import hashlib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svrlab.config.data import ROLE_KEYS, DataConfig
from svrlab.data import sources
from svrlab.data.categories import natural_order
from svrlab.data.dataset import Dataset
from svrlab.data.dates import looks_like_dates
from svrlab.data.encoding import encode_table
from svrlab.data.files import Request, existing_file
from svrlab.data.inference import Reading, Wishes, infer_column, left_out
from svrlab.data.reading import read_table
from svrlab.data.rows import Rows, usable_rows
from svrlab.data.schema import ColumnNote, Schema
from svrlab.data.table import Table, count, fold, quote
from svrlab.errors import SvrlabError

MIN_ROWS = 5


def load_dataset(
    config: DataConfig, *, fetched: Path | None = None, frame: pd.DataFrame | None = None
) -> Dataset:
    """Read `frame`, or the folder that `fetch_source` filled, or else the source itself."""
    if config.generator is not None:
        defaults = {"target": config.target or "y", "truth": config.truth or "truth"}
        config = config.model_copy(update=defaults)
    notices: list[str] = []
    table = _correct(_source_table(config, fetched, frame, notices), config)
    roles = _find_roles(table, config)
    train = usable_rows(table, roles)
    _check_target(train, roles["target"])
    schema, column_notices = _infer_schema(train, roles, config)
    notices += train.notices + column_notices

    parts, matrices = [train], [encode_table(schema, train.table).X]
    if config.test_path is not None:
        path = sources.fetched_test(config, fetched) if fetched else existing_file(config.test_path)
        # The lines to skip are those of the training file.
        test_config = config.model_copy(update={"skip_lines": []})
        test_table = _read(path, config.test_path, test_config, notices)
        test_roles = {role: test_table.require(table.names[i], role) for role, i in roles.items()}
        test = usable_rows(test_table, test_roles)
        if len(test.numbers) == 0:
            raise SvrlabError(f"{config.test_path} has no row with a target. Check data.test_path.")
        encoded = encode_table(schema, test.table)
        notices += test.notices
        notices += [f"{config.test_path}: {text}" for text in encoded.surprises.unseen_notices]
        parts.append(test)
        matrices.append(encoded.X)
    return _assemble(schema, parts, np.vstack(matrices), notices)


def _source_table(
    config: DataConfig, fetched: Path | None, frame: pd.DataFrame | None, notices: list[str]
) -> Table:
    if frame is not None:
        return Table.from_frame(frame, config, _named_columns(config))
    name = sources.source_name(config)
    if fetched is not None:
        return _read(sources.fetched_table(config, fetched), name, config, notices)
    if config.path is not None:
        return _read(sources.local_table(config), name, config, notices)
    with TemporaryDirectory() as folder:
        sources.fetch_source(config, Path(folder))
        return _source_table(config, Path(folder), None, notices)


def _named_columns(config: DataConfig) -> list[str]:
    roles = [name for key in ROLE_KEYS if (name := getattr(config, key)) is not None]
    return [*roles, *(config.features or [])]


def _read(path: Path, name: str, config: DataConfig, notices: list[str]) -> Table:
    return read_table(Request(path, name, config, _named_columns(config), True, notices))


def _correct(table: Table, config: DataConfig) -> Table:
    cells = table.cells.copy(deep=False)
    for name, values in config.corrections.items():
        position = table.require(name, "corrections")
        corrected = cells[position].to_numpy(dtype=object, copy=True)
        for row, value in values.items():
            if row > len(corrected):
                raise SvrlabError(
                    f"data.corrections names row {row}, "
                    f"but {table.source} has {count(len(corrected), 'row')}."
                )
            corrected[row - 1] = value
        cells[position] = pd.Series(corrected, index=cells.index, dtype=object)
    return replace(table, cells=cells)


def _find_roles(table: Table, config: DataConfig) -> dict[str, int]:
    names = {key: name for key in ROLE_KEYS if (name := getattr(config, key)) is not None}
    if "target" not in names:
        if table.find("target") is None:
            shown = ", ".join(map(quote, table.names[:20])) + ", ..." * (len(table.names) > 20)
            raise SvrlabError(
                f"Name the column to predict in data.target. {table.source} has: {shown}."
            )
        names["target"] = "target"
    roles = {role: table.require(name, role) for role, name in names.items()}
    for role in ("group", "time", "weight"):
        if roles.get(role) == roles["target"]:
            raise SvrlabError(f"data.target and data.{role} name the same column. Change one.")
    return roles


def _check_target(rows: Rows, position: int) -> None:
    y, column = rows.roles["target"], rows.table.column(position)
    if len(y) < MIN_ROWS:
        raise SvrlabError(
            f"{rows.table.source} has {count(len(y), 'row')} with a value of {quote(column.name)}. "
            f"At least {MIN_ROWS} are needed to fit and check a model."
        )
    if np.ptp(y) == 0:
        raise column.error(
            f"is the target, but is {y[0]:g} in every row, so there is nothing to predict. "
            "Check data.target."
        )


def _infer_schema(
    rows: Rows, roles: dict[str, int], config: DataConfig
) -> tuple[Schema, list[str]]:
    table = rows.table
    listed = [table.require(name, "features") for name in config.features or []]
    dropped = {i for name in config.drop for i in _all_named(table, name)}
    kinds = {table.require(name, "types"): kind for name, kind in config.types.items()}
    levels = {table.require(name, "levels"): order for name, order in config.levels.items()}
    role_of = {position: role for role, position in reversed(roles.items())}
    for position in listed:
        if role_of.get(position) in ("target", "truth"):
            raise SvrlabError(
                f"data.features lists {quote(table.names[position])}, which is the "
                f"{role_of[position]}. Remove it from the list."
            )

    def read(position: int, *, required: bool, trend: bool = True) -> Reading:
        wishes = Wishes(required, kinds.get(position), levels.get(position), trend)
        return infer_column(table.column(position), wishes)

    readings: dict[int, Reading] = {}
    for position, name in enumerate(table.names):
        column = table.column(position)
        if position in listed and position not in dropped:
            readings[position] = read(position, required=True)
        elif position in role_of:
            readings[position] = Reading(_role_note(name, role_of[position], rows))
        elif position in dropped:
            readings[position] = left_out(column, "named in data.drop")
        elif listed:
            readings[position] = left_out(column, "not in data.features")
        elif table.find(name) != position:
            readings[position] = left_out(column, "a copy of the column with the same name")
        else:
            readings[position] = read(position, required=position in kinds)

    time = roles.get("time")
    if time is not None and not listed and time not in dropped:
        # Later rows lie beyond every trend that was fitted, but cycles come round again.
        alone = not any(reading.features for reading in readings.values())
        if alone or looks_like_dates(table.column(time)):
            reading = read(time, required=alone, trend=alone)
            if reading.features:
                detail = f"orders the rows; also a feature: {reading.note.detail}"
                note = ColumnNote(column=table.names[time], read_as="time", detail=detail)
                readings[time] = replace(reading, note=note)

    order = dict.fromkeys(listed) or sorted(readings, key=lambda i: natural_order(table.names[i]))
    features = tuple(feature for position in order for feature in readings[position].features)
    notes = tuple(
        reading.note
        for position, reading in readings.items()
        if table.header[position].strip() or reading.note.detail != "empty"  # trailing separators
    )
    if not features:
        reasons = [f"{quote(n.column)}: {n.detail}" for n in notes if n.read_as == "left out"]
        raise SvrlabError(
            f"{table.source} has no column to predict from"
            + (f" ({'; '.join(reasons[:5])}). " if reasons else ". ")
            + "Add one, or name the columns to use in data.features."
        )
    schema = Schema(
        target=table.names[roles["target"]],
        features=features,
        notes=notes,
        na_values=tuple(config.na_values),
    )
    return schema, [reading.notice for reading in readings.values() if reading.notice]


def _all_named(table: Table, name: str) -> list[int]:
    """Two columns of one name are no problem if both are dropped."""
    same = [position for position, other in enumerate(table.names) if other == name]
    return same or [table.require(name, "drop")]


def _role_note(name: str, role: str, rows: Rows) -> ColumnNote:
    values = rows.roles[role]
    if role == "group":
        detail = count(len(set(values)), "group")
    elif role == "time":
        detail = "orders the rows"
    else:
        detail = f"{values.min():g} to {values.max():g}"
    return ColumnNote(column=name, read_as=role, detail=detail)


def _assemble(
    schema: Schema, parts: list[Rows], X: NDArray[np.float64], notices: list[str]
) -> Dataset:
    roles = {role: np.concatenate([part.roles[role] for part in parts]) for role in parts[0].roles}
    if "group" in roles:
        roles["group"] = pd.factorize(roles["group"])[0].astype(np.int64)
    if len(parts) > 1:
        roles["is_test"] = np.arange(len(X)) >= len(parts[0].numbers)
    digest = hashlib.sha256("\0".join(fold(feature.name) for feature in schema.features).encode())
    for role, values in {"X": X, **roles}.items():
        digest.update(role.encode())
        digest.update(np.where(np.isnan(values), np.nan, values + 0.0).data)  # one NaN and one zero
    return Dataset(
        schema=schema,
        X=X,
        y=roles.pop("target"),
        row_numbers=np.concatenate([part.numbers for part in parts]),
        fingerprint=digest.hexdigest(),
        notices=tuple(notices),
        **roles,
    )
