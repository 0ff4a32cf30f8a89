"""The score of the checker's faults, which the build takes again only if what it rests on has changed."""

from tools import ROOT
from tools.faults import checker
from tools.gate.cache import files_digest, key_of, remembered
from tools.gate.faults import FaultScore
from tools.gate.settings import Settings
from tools.gate.sources import sources


def checker_score() -> FaultScore:
    data = files_digest(ROOT, "vectors/conformance.model/*/*.json", "spec/records/faults/*", "schemas/*")
    key = key_of(sources().digest(checker.__name__), data)
    return remembered(Settings(ROOT).cache / "checker-faults.pickle", key, checker.score)
