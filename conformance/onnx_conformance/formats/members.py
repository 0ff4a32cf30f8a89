"""The members of the JSON objects that we store."""

from typing import Any


def given(members: dict[str, Any]) -> dict[str, Any]:
    """Only the members that have something to say."""
    return {key: value for key, value in members.items() if value}
