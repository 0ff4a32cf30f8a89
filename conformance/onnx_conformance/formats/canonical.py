"""The one serialisation of JSON that digests are taken over."""

import json


def canonical_json(value: object) -> bytes:
    """Members sorted by name, no white space, UTF-8. Digested data holds no numbers but integers."""
    return json.dumps(
        value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False
    ).encode()
