"""The progress bar, on a real pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import termios

from long_runs import ENDLESS
from runs import write_config

COLUMNS = 50


def test_the_bar_shows_while_the_run_goes_on_and_is_then_erased(podsim):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, COLUMNS, 0, 0))
    words = ["run", write_config(podsim.folder), "--steps", ENDLESS, "--max-time", "60s"]
    rest = b""
    with podsim.start(*words, variables={"TERM": "xterm"}, stderr=terminal) as job:
        os.close(terminal)
        first = ""
        while "\x1b[K" not in first:
            first += os.read(screen, 4096).decode()
        job.terminate()
        with contextlib.suppress(OSError):  # How a terminal says that it has no writer left.
            while piece := os.read(screen, 4096):
                rest += piece
    os.close(screen)
    bars = re.findall(r"\r(\[[#.]+\] step [\d,]+ of 10,000,000.*?)\x1b\[K", first)
    assert bars and all(len(bar) < COLUMNS for bar in bars)
    assert len(bars) < 10 and "podsim" not in first, "the bar was held back in a buffer"
    assert "\r\x1b[Kpodsim: error: interrupted" in rest.decode()


def test_a_log_gets_no_bar(podsim):
    words = ("run", write_config(podsim.folder), "--steps", ENDLESS, "--max-time", "1s")
    assert "\x1b" not in podsim(*words, ranks=2).stderr
