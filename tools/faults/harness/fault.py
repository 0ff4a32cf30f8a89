"""A wrong harness: ours with a slip in its source or a misreading of its question, or one written anew."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from tools.faults.slips import Calls, Slip
from tools.harness.operations import OPERATIONS, Json, Operation


@dataclass(frozen=True)
class HarnessFault:
    """`answer` takes the place of the operation `test`, in a way that breaks `requirement`."""

    requirement: str
    name: str
    test: str
    answer: Operation
    slip: Slip | None = None

    def can_change(self, calls: Calls) -> bool:
        """Whether it could give another answer than the sound harness gave with these calls."""
        return self.answer is not OPERATIONS[self.test] or not self.slip or self.slip.can_change(calls)


def slipping(test: str, module: ModuleType, **names: object) -> Callable[[str, str, str, str], HarnessFault]:
    """Makes harnesses whose `module` has a `Slip`, each from a requirement, a name, `old` and `new`."""

    def fault(requirement: str, name: str, old: str, new: str) -> HarnessFault:
        return HarnessFault(requirement, name, test, OPERATIONS[test], Slip(module, old, new, names))

    return fault


def misreading(requirement: str, name: str, test: str, edit: Callable[[Json], object]) -> HarnessFault:
    """A harness that behaves as if the question were what `edit` makes of it in place."""

    def answer(given: Json) -> Json:
        edited = json.loads(json.dumps(given))  # unlike deepcopy, this parts members that share one object
        edit(edited)
        return OPERATIONS[test](edited)

    return HarnessFault(requirement, name, test, answer)


def objects_in(value: object) -> Iterator[Json]:
    """Every object in a JSON value, innermost first."""
    if isinstance(value, dict | list):
        for member in list(value.values() if isinstance(value, dict) else value):
            yield from objects_in(member)
    if isinstance(value, dict):
        yield value


def changing(member: str, change: Callable[[Any], object], within: str = "") -> Callable[[Json], None]:
    """An edit of every member of that name, anywhere below `within`. A change to None removes the member."""

    def edit(given: Json) -> None:
        for holder in objects_in(given[within] if within else given):
            if member in holder:
                holder[member] = change(holder[member])
                if holder[member] is None:
                    del holder[member]

    return edit


def dropping(member: str, within: str = "") -> Callable[[Json], None]:
    return changing(member, lambda _: None, within)
