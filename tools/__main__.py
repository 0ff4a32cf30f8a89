import atexit
import gc
import sys

from tools.commands import main

gc.set_threshold(50_000)  # a corpus is millions of objects, which each collection would walk
atexit.register(gc.freeze)  # the last collection too
sys.exit(main())
