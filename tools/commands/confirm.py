"""Show each change to the normative text or to its vectors, and record the reason why they still agree.

Without --reason it asks for one after each change. Exit status 1: some are left unconfirmed.
"""

import argparse
from fnmatch import fnmatchcase

from onnx_conformance.errors import InputError
from onnx_conformance.formats.escaping import plural
from tools import ROOT
from tools.gate.obligations import is_reason
from tools.gate.wording import FOLDER, confirm
from tools.publish.confirming import shown, unconfirmed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="only these, such as 'compare.*'; default: all")
    parser.add_argument("--reason", default="", metavar="TEXT", help="confirm them all, for this reason")


def main(arguments: argparse.Namespace) -> int:
    if arguments.reason and not is_reason(arguments.reason):
        raise InputError(f"{arguments.reason!r} is no reason; say in a sentence why text and vectors agree")
    due = unconfirmed(ROOT)
    for pattern in arguments.ids:
        if not any(fnmatchcase(amendment.new.id, pattern) for amendment in due):
            raise InputError(f"nothing that awaits confirmation has the id {pattern!r}")
    chosen = [a for a in due if any(fnmatchcase(a.new.id, pattern) for pattern in arguments.ids or "*")]
    reasons = []
    try:
        for amendment in chosen:
            print(*shown(amendment, ROOT), "", sep="\n")
            if reason := arguments.reason or _ask():
                reasons.append((amendment, reason))
    finally:  # an interruption loses no answer
        confirm(ROOT, reasons)
    left = len(due) - len(reasons)
    print(f"Confirmed {plural(len(reasons), 'change')} in {FOLDER}; {left:,} left.")
    return int(len(reasons) < len(chosen))


def _ask() -> str:
    try:
        answer = input(
            "Why the change, and do the vectors check it? (Nothing leaves it unconfirmed.) "
        ).strip()
    except EOFError:
        answer = ""
    print()
    return answer if not answer or is_reason(answer) else _ask()
