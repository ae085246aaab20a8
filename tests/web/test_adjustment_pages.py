"""Moist scans and corrections in the workbench."""

import pytest

from tests.lab import files, ok
from tests.soils import made_up_soils, soaked, table
from tests.web.browser import choose_files, fits_a_phone, press, settle, shows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workbench")]
NEW, TRUTH = made_up_soils(24, seed=1, prefix="N")


def test_a_correction_waits_for_a_second_client(page, workbench, name):
    def analyse(rows):
        sheet = (f"{sample},{value + 0.6}" for sample, value in zip(NEW.ids[rows], TRUTH[rows], strict=True))
        ok(workbench.upload("\n".join(["id,soc", *sheet]).encode(), name, "references"))
        page.goto(f"/models/{name}")
        settle(page)
        press(page, "Add a bias-corrected version")

    workbench.stock(40, 40, name)
    workbench.run(dataset=name, model=name)
    day = table(NEW, client=["Hill"] * 12 + ["Dale"] * 12)
    ok(workbench.post(f"/v1/models/{name}/predictions", files=files(day_csv=day)))
    analyse(slice(12))
    shows(page, "mostly of one client")
    analyse(slice(12, None))
    shows(page, "The soils of 2 clients")
    shows(page, "Recognised, and estimated as if dry")
    fits_a_phone(page)

    page.goto(f"/predict?model={name}")
    settle(page)
    choose_files(page, wet_csv=table(soaked(NEW[:1], 0.06)))
    press(page, "Predict")
    shows(page, "Dry it, and scan again")
