"""How raw columns become features: decided once, in training, and stored with the model."""

from typing import Literal

from pydantic import BaseModel

DatePart = Literal["trend", "year sin", "year cos", "weekday", "hour sin", "hour cos"]


class Feature(BaseModel, frozen=True):
    """One column of the feature matrix."""

    name: str
    column: str  # the user's column; a date gives several features
    levels: tuple[str, ...] | None = None  # None for a number
    pooled: tuple[str, ...] = ()  # rare values, which share the last level
    part: DatePart | None = None  # of a date
    utc_offset: float = 0.0  # in hours: the clock to which times with a zone are moved
    unit: str = ""  # as written beside the numbers in the training table


class ColumnNote(BaseModel, frozen=True):
    """How one of the user's columns was read, in words."""

    column: str
    read_as: str  # "number", "category", "date", "target", "group", "left out", ...
    detail: str  # "6 blanks", "4 levels", "looks like an identifier"


class Schema(BaseModel, frozen=True):
    target: str
    features: tuple[Feature, ...]
    notes: tuple[ColumnNote, ...]
    na_values: tuple[str, ...] = ()  # the user's own marks for a blank, which new rows may use too

    @property
    def columns(self) -> list[str]:
        """The columns that new rows must have."""
        return list(self.features_by_column)

    @property
    def features_by_column(self) -> dict[str, list[int]]:
        """The positions of the features that each of those columns gives."""
        positions: dict[str, list[int]] = {}
        for position, feature in enumerate(self.features):
            positions.setdefault(feature.column, []).append(position)
        return positions
