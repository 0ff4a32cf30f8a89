"""What the gate examines, and the digests under which its work may be reused."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tools import ROOT
from tools.gate.cache import file_digest, files_digest, key_of
from tools.gate.sources import PACKAGE, sources

_INPUTS = ("vectors/**/*.*", "editions/*.*", "results/*.*", "constraints.txt")
_NOT_READ = "wording"  # of the records: Sphinx itself holds the text to them


@dataclass(frozen=True)
class Settings:
    """`root` holds spec/ and vectors/. `pages` is where the editors' pages go, if anywhere.

    `scope` has a pattern for the operator versions and diagnostics that count as requirements. Each of
    `faults` names a function that returns a `FaultScore`.
    """

    root: Path
    pages: Path | None = None
    scope: tuple[str, ...] = ("*",)
    faults: tuple[str, ...] = ()

    @property
    def cache(self) -> Path:
        return self.root / "_build" / "cache"

    @property
    def records(self) -> Path:
        return self.root / "spec" / "records"

    def digest(self) -> str:
        """Of everything that a summary depends on. The prose is no part of it.

        Its problems name files, so unlike the work behind it a summary does not move with the checkout.
        """
        records = [path.name for path in self.records.glob("*") if path.stem != _NOT_READ]
        return key_of(
            self,
            files_digest(self.root, *_INPUTS),
            files_digest(self.records, *records, *(f"{name}/**/*" for name in records)),
            files_digest(ROOT, "tools/**/*.*"),
            package_digest(),
        )


def package_digest() -> str:
    """Of the whole package, with the schemas and the versions of what it stands on."""
    return key_of(sources().digest_of(sources().inside(PACKAGE)), files_digest(ROOT, "schemas/*.json"))


def digest_of(paths: Iterable[Path], *words: str) -> str:
    return key_of([(path.name, file_digest(path)) for path in sorted(paths)], words)
