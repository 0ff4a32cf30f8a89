import gc
import sys

from tools.commands import main

gc.set_threshold(50_000)  # a corpus is millions of objects, which each collection would walk
sys.exit(main())
