from functools import cache

from tools.gate.sources import Sources, sources


@cache
def edited(module, old="", new="EDITED = 1\n"):
    """The sources of the checkout as they would be after an edit. By default it adds a statement."""
    text = sources().texts[module].decode()
    assert old in text
    return Sources(edits={module: (text.replace(old, new, 1) if old else text + new).encode()})
