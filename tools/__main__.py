import sys

from tools.commands import main

sys.exit(main())
