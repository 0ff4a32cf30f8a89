"""Strongly connected components, found without recursion."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def components(edges: Iterable[tuple[T, T]]) -> dict[T, T]:
    """Map each vertex to a representative of its component. An edge within one component is on a cycle."""
    forward, backward = defaultdict[T, list[T]](list), defaultdict[T, list[T]](list)
    for source, target in edges:
        forward[source].append(target)
        backward[target].append(source)
    representative: dict[T, T] = {}
    for root in reversed(_finishing_order(forward)):
        pending = [root]
        while pending:
            vertex = pending.pop()
            if vertex not in representative:
                representative[vertex] = root
                pending.extend(backward[vertex])
    return representative


def _finishing_order(successors: dict[T, list[T]]) -> list[T]:
    order: list[T] = []
    seen: set[T] = set()
    pending = [(vertex, False) for vertex in successors]
    while pending:
        vertex, finished = pending.pop()
        if finished:
            order.append(vertex)
        elif vertex not in seen:
            seen.add(vertex)
            pending.append((vertex, True))
            pending.extend((target, False) for target in successors.get(vertex, ()))
    return order
