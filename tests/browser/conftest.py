"""Opens report pages in headless Chromium, from files and with no network."""

import functools
import os
import shutil
import subprocess

import pytest
from paths import PROGRAM
from reader import Reader
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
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


@pytest.fixture(scope="session")
def result(tmp_path_factory):
    """Runs a command once, and returns the path of its result."""

    @functools.cache
    def make(*words):
        path = tmp_path_factory.mktemp("result") / "out.h5"
        subprocess.run([PROGRAM, *map(str, words), "-o", path], check=True, timeout=300)
        return path

    return make


@pytest.fixture(params=[1280, 390])
def open_page(chromium, request, tmp_path):
    """Opens the page of one result or two, on a desk and on a phone. The console stays empty."""
    screen = {"width": request.param, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def open_results(*paths):
        page = tmp_path / "page.html"
        subprocess.run([PROGRAM, "report", *paths, "-o", page, "--force"], check=True, timeout=300)
        assert page.stat().st_size < 20 << 20
        chromium.get(page.as_uri())
        reader = Reader(chromium)
        reader.wait_for(lambda: reader.all("main[aria-busy=false]"))
        assert reader.cut_off() == []
        return reader

    yield open_results
    assert chromium.get_log("browser") == []
