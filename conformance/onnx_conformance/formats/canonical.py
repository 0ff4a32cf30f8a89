"""The one serialisation of JSON that digests are taken over."""

import json

_ENCODER = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False, check_circular=False
)


def canonical_json(value: object) -> bytes:
    """Members sorted by name, no white space, UTF-8. Digested data holds no numbers but integers."""
    return _ENCODER.encode(value).encode()
