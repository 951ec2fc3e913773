"""Where the checkout and the program under test are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CONFIGS = ROOT / "configs"
DATA = ROOT / "tests" / "data"
PACKAGE = ROOT / "sim" / "python"
PROGRAM = Path(os.environ.get("PODSIM", ROOT / "build" / "podsim")).resolve()
