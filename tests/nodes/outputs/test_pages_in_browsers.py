"""The pages on a phone and on paper, in real browsers. The PDFs are left in the test's temporary folder."""

import re
import shutil
import subprocess
from collections import Counter
from unicodedata import normalize

import numpy as np
import pytest
from browser_tabs import chromium_tabs, firefox_tabs

from kinepatch.nodes.body.synthetic import dance
from kinepatch.nodes.body.walkers import walk
from support import command, motion, write_motion_table

LONG = "Rehearsal_of_the_second_movement_with_the_whole_company_in_studio_B_take"
PAGES = ("report.html", "score.html", f"{LONG}0.causality.html")
CUT_OFF = """[...document.querySelectorAll('body *:not(svg *)')].filter(element =>
    element.getBoundingClientRect().right > 390.5
    || element.scrollWidth > element.clientWidth + 1 && element.clientWidth
).map(element => element.outerHTML.slice(0, 99))"""
SMALLEST_LABEL = """Math.min(99, ...[...document.querySelectorAll('svg text')]
    .filter(text => text.getBoundingClientRect().width)
    .map(text => text.getAttribute('font-size') * text.ownerSVGElement.getScreenCTM().a))"""
CELLS = "[...document.querySelectorAll('td, li, .finding')].map(element => element.textContent)"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for person, take in np.ndindex(3, 2):
        write_motion_table(folder / f"walks/{LONG}{person}/{take}.csv", motion(walk(person, take, 30.0), 30.0))
    for number in range(2):
        take = write_motion_table(folder / f"takes/{LONG}{number}.csv", motion(dance()[:600]))
        rows = "".join(f"{start / 5},{(start + 1) / 5},right_shoulder\n" for start in range(25))
        take.with_suffix(".labels.csv").write_text("start,end,joint\n" + rows)
    for patch, given in {"gait-compare": "walks", "origin-score": "takes", "causality": "takes"}.items():
        assert command("run", patch, folder / given, "-o", folder / patch).exit_code == 0
    return {path.name: path.as_uri() for path in folder.glob("*/*.html")}


@pytest.fixture(scope="module", params=["chromium", "firefox-esr"])
def new_tab(request, tmp_path_factory):
    if not (program := shutil.which(request.param)):
        pytest.skip(f"there is no {request.param} on PATH")
    if request.param == "chromium":
        with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
            yield chromium_tabs(driver.chromium.launch(executable_path=program))
    else:
        with firefox_tabs(program, tmp_path_factory.mktemp("firefox")) as opener:
            yield opener


@pytest.mark.parametrize("name", PAGES)
def test_a_phone_hides_nothing_and_its_labels_can_be_read(name, pages, new_tab):
    with new_tab(390, 720) as tab:
        tab.open(pages[name])
        tab.evaluate("document.querySelectorAll('details').forEach(folded => folded.open = true)")
        assert tab.evaluate(CUT_OFF) == []
        assert tab.evaluate(SMALLEST_LABEL) >= 7.95


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="there is no pdftotext on PATH")
@pytest.mark.parametrize("name", PAGES)
def test_every_cell_is_printed_whole_even_if_folded(name, pages, new_tab, tmp_path):
    with new_tab(1280, 720) as tab:
        tab.open(pages[name])
        cells = tab.evaluate(CELLS)
        (tmp_path / "page.pdf").write_bytes(tab.pdf())
    text = subprocess.check_output(["pdftotext", "-raw", tmp_path / "page.pdf", "-"], encoding="utf-8")
    numbers = Counter(cell for cell in cells if re.fullmatch(r"[\d.]+", cell))
    assert numbers
    assert not numbers - Counter(text.split())
    printed = "".join(normalize("NFKC", text).split())  # Firefox prints ligatures.
    for word, count in Counter(re.findall(r"\w+", " ".join(cells))).items():
        assert printed.count(word) >= count, word
