"""How raw columns become features: decided once, in training, and stored with the model."""

from pydantic import BaseModel


class Feature(BaseModel, frozen=True):
    """One column of the feature matrix."""

    name: str
    column: str  # the user's column; a date gives several features
    levels: tuple[str, ...] | None = None  # None for a number


class ColumnNote(BaseModel, frozen=True):
    """How one of the user's columns was read, in words."""

    column: str
    read_as: str  # "number", "category", "date", "target", "group", "left out", ...
    detail: str  # "6 blanks", "4 levels", "looks like an identifier"


class Schema(BaseModel, frozen=True):
    target: str
    features: tuple[Feature, ...]
    notes: tuple[ColumnNote, ...]
