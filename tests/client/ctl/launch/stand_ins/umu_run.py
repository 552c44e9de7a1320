#!/usr/bin/env python3
"""umu-run PROGRAM ...: starts the Proton that PROTONPATH names, as it does in a Deck's Gaming Mode."""

import os
import subprocess
import sys

os.environ["LD_PRELOAD"] = ""
sys.exit(subprocess.call([os.environ["PROTONPATH"] + "/proton", "waitforexitandrun", *sys.argv[1:]]))
