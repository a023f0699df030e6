"""The error that users see as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class SvrlabError(ValueError):
    """Bad input or configuration. The message says what, where, and what to do."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or lists the names if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in valid}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    names = list(by_folded.values())
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."
