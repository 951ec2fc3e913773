"""Opens report pages in headless Chromium, from files and with no network."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

PROGRAM = Path(os.environ.get("PODSIM", Path(__file__).parents[2] / "build" / "podsim")).resolve()
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1360,2000",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


def start_chromium(profile):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and driver, "chromium and chromedriver must be on PATH"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in *FLAGS, f"--user-data-dir={profile}":
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(driver), options=options)


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    with start_chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def open_report(chromium, tmp_path):
    """Runs a command that makes a result, and opens its page. The console must stay empty."""

    def open_page(*words):
        for command in [*words, "-o", "out.h5"], ["report", "out.h5"]:
            subprocess.run([PROGRAM, *map(str, command)], cwd=tmp_path, check=True, timeout=300)
        chromium.get((tmp_path / "out.html").as_uri())
        return chromium

    yield open_page
    assert chromium.get_log("browser") == []
