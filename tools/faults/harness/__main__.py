"""`python -m tools.faults.harness [PREFIX]` lists the harness faults that prove nothing, and why."""

import sys

from tools.faults.harness import FAULTS, trials
from tools.recipes.harness import vectors

chosen = [fault for fault in FAULTS if fault.requirement.startswith(tuple(sys.argv[1:] or [""]))]
for trial in trials(vectors(), chosen):
    if not trial.caught_by:
        print(f'no vector of {trial.requirement} catches the seeded fault "{trial.name}"')
    if not trial.specific:
        print(trial)
