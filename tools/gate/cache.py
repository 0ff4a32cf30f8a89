"""Work that is kept between builds. Keys are of content, so that the checkout may move.

`tools.gate.sources` gives the part of a key that stands for code.
"""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Generic, TypeVar, cast

T = TypeVar("T")


def key_of(*parts: object) -> str:
    """The `repr` of each part must show all of it. That of a `Vector` or an array does not."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def files_digest(folder: Path, *patterns: str) -> str:
    """Of the files under `folder` that match, by their content and their path from there."""
    paths = (path for pattern in patterns for path in folder.glob(pattern))
    kept = (path for path in paths if "__pycache__" not in path.parts and path.is_file())
    return key_of(sorted((path.relative_to(folder).as_posix(), file_digest(path)) for path in kept))


def recall(path: Path, key: str, kind: type[T]) -> T | None:
    """What was kept under this very key, or None."""
    try:
        with path.open("rb") as file:
            kept = pickle.load(file) if file.readline() == f"{key}\n".encode() else None
    except (OSError, EOFError, pickle.UnpicklingError):
        return None
    return kept if isinstance(kept, kind) else None


def keep(path: Path, key: str, value: object) -> None:
    """In one step, but with no wait for the disk: a file that a power cut leaves short is not recalled."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.{os.getpid()}")
    unfinished.write_bytes(f"{key}\n".encode() + pickle.dumps(value))
    unfinished.replace(path)


def remembered(path: Path, key: str, compute: Callable[[], T]) -> T:
    """One result, computed only if the key is not that of the last time."""
    if not (kept := recall(path, key, tuple)):
        keep(path, key, kept := (compute(),))
    return cast(T, kept[0])


class Shelf(Generic[T]):
    """Many results of the same `code`, each under the key of its inputs. Saving drops those not asked for."""

    def __init__(self, path: Path, code: str) -> None:
        self._place = path, code
        self._before: dict[str, T] = recall(path, code, dict) or {}
        self._now: dict[str, T] = {}

    def get(self, key: str) -> T | None:
        if key in self._before:
            self._now.setdefault(key, self._before[key])
        return self._now.get(key)

    def put(self, key: str, value: T) -> T:
        self._now[key] = value
        return value

    def save(self) -> None:
        now, before = self._now, self._before
        if now.keys() != before.keys() or any(now[key] is not before[key] for key in now):
            keep(*self._place, self._now)


def of_each_file(
    path: Path, code: str, digests: Mapping[Path, str], compute: Callable[[Path], T]
) -> dict[Path, T]:
    """A result for each file, computed only for a digest that is not on the shelf at `path`.

    Each is pickled by itself, so that one new result does not have them all pickled again.
    """
    shelf, found = Shelf[bytes](path, code), dict[Path, T]()
    for file, digest in digests.items():
        found[file] = pickle.loads(kept) if (kept := shelf.get(digest)) else compute(file)
        if not kept and file_digest(file) == digest:  # and so it was not edited in the meantime
            shelf.put(digest, pickle.dumps(found[file]))
    shelf.save()
    return found


class WrittenPages:
    """Tells which pages of a site are still as the same `code` wrote them from the same inputs."""

    def __init__(self, site: Path, name: str, code: str) -> None:
        self._site, self._shelf = site, Shelf[str](site / f".{name}", code)
        self._keys: dict[Path, str] = {}
        self._due: list[Path] = []

    def is_current(self, address: str, *inputs: object) -> bool:
        """Ask this of every page, and write those that are not."""
        path = self._site / address
        key = self._keys[path] = key_of(address, *inputs)
        if not (current := path.is_file() and self._shelf.get(key) == file_digest(path)):
            self._due.append(path)
        return current

    def finish(self, folders: Iterable[str]) -> None:
        """Call once the pages are written. It removes every other file from these folders."""
        for path in [path for folder in folders for path in (self._site / folder).rglob("*")]:
            if path not in self._keys and path.is_file():
                path.unlink()
        for path in self._due:
            self._shelf.put(self._keys[path], file_digest(path))
        self._shelf.save()
