"""Studies, training and downloads, as a hasty user meets them."""

import pytest
from playwright.sync_api import expect

from tests.lab import ok
from tests.web.browser import downloaded, press, settle, shows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workbench")]


def test_a_budget_is_projected_from_twelve_labels(page, workbench, name):
    workbench.stock(20, 12, dataset=name)
    page.goto(f"/datasets/{name}/studies")
    press(page, "Draw learning curves")
    shows(page, "RMSE with 48 analyses")
    settle(page)
    expect(page.locator(".legendtext")).to_have_text(["Measured", "Projected"])


def test_a_comparison_s_row_is_trained_once_and_into_a_model_of_its_data_set(page, workbench, name):
    other = f"{name}-other"
    for dataset in (name, other):
        workbench.stock(30, 30, dataset=dataset)
        ok(
            workbench.upload(
                f"sample_id,{name}\n".encode() + b"".join(b"S%03d,%d.5\n" % (n, n % 7) for n in range(30)),
                dataset,
                "references",
            )
        )
    measured = name.lower()
    workbench.run(dataset=other, property=measured, model=measured)
    job = ok(workbench.submit("compare", dataset=name, property=measured, methods=["plsr", "lssvmr"], repeats=2))
    page.goto(f"/jobs/{job['id']}")
    shows(page, "has the lowest cross-validated error")
    shows(page, "Cannot be told apart")
    assert len(downloaded(page, "Download the held-out estimates").splitlines()) == 1 + 2 * 2 * 30
    press(page, "Train…")
    expect(page.get_by_label("Model name")).to_have_value(f"{name}-{measured}")
    page.get_by_role("button", name="Train", exact=True).dblclick()
    shows(page, f"Version 1 of {name}-{measured} is trained")
    assert ok(workbench.get("/v1/jobs", params={"dataset": name, "kind": "train"}))["total"] == 1


def test_held_out_figures_show_beside_the_cross_validated_ones(page, workbench, name):
    workbench.stock(dataset=name)
    validation = {"scheme": "kennard_stone", "group_by": "site"}
    workbench.run(dataset=name, model=name, validation=validation)
    page.goto(f"/models/{name}")
    for text in ("RMSE on held-out samples", "RMSE on a new site", "In 5 groups. 8 held out."):
        shows(page, text)
    expect(page.locator(".tiles div", has_text="In 5 groups").locator("strong")).to_have_text("40")


def test_a_refused_search_or_download_says_why(page, workbench, name):
    spectra, _ = workbench.stock(dataset=name)
    workbench.run(dataset=name, model=name)
    workbench.predict(spectra[:2], name)
    page.goto(f"/results?model={name}")
    download = page.get_by_role("link", name="Download CSV")
    expect(download).to_be_visible()
    page.get_by_label("Detail").fill("Hill Farm")
    expect(page.locator("[data-name=metadata] .fault")).to_contain_text("such as client=Hill Farm")
    expect(download).to_have_count(0)

    page.goto(f"/datasets/{name}/samples")
    settle(page)
    assert workbench.delete(f"/v1/datasets/{name}").is_success
    page.get_by_role("link", name="Download the data set").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"There is no data set '{name}'")
