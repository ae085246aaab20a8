"""The main pages in Firefox."""

import pytest

from tests.lab import KEY, ok
from tests.soils import made_up_soils, table
from tests.web.browser import find_program
from tests.web.firefox import driving

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workbench")]

FILES = "//input[@type='file']"
ENTER = "\ue007"


def test_the_main_pages_in_firefox(request, tmp_path):
    program = find_program("firefox-esr")
    workbench = request.getfixturevalue("workbench")
    ok(workbench.post("/v1/datasets", json={"name": "fox"}))
    spectra, carbon = made_up_soils(40)
    (scans := tmp_path / "scans.csv").write_bytes(table(spectra, **{"SOC (%)": carbon[:30]}))

    with driving(program, tmp_path / "profile") as firefox:

        def visit(path):
            firefox.call("Navigate", url=workbench.url + path)
            firefox.settle()

        firefox.call("Navigate", url=f"{workbench.url}/datasets/fox/upload")
        firefox.type("//input[@name='key']", KEY + ENTER)
        firefox.type(FILES, str(scans))
        firefox.press("Confirm and add")
        firefox.shows("Stored 40 scans and 30 reference values.")

        visit("/datasets/fox/samples")
        firefox.press("S000")
        firefox.type("//label[.='New value']/../input", "1,5" + ENTER)
        firefox.find("//dialog//*[.='The value is saved.']")
        assert ok(workbench.get("/v1/datasets/fox/samples/S000"))["references"] == {"soc": 1.5}

        visit("/datasets/fox/outliers")
        firefox.press("Screen for outliers")
        firefox.shows("most extreme first")
        firefox.settle()

        job = ok(workbench.submit(dataset="fox", model="fox"))
        visit(f"/jobs/{job['id']}")
        firefox.shows("Version 1 of fox is trained")

        visit("/predict?model=fox")
        firefox.type(FILES, str(scans))
        firefox.shows("1 file")
        firefox.press("Predict")
        firefox.shows("S001")

        tabs = [f"/datasets/fox/{tab}" for tab in ("explore", "suggest", "train", "studies", "settings")]
        for path in ("/", *tabs, "/jobs", "/models", "/models/fox", "/results", "/admin/keys", "/admin/audit"):
            visit(path)
