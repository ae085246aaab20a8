"""`loamlight order`."""

import csv
from pathlib import Path

import pytest
from typer.testing import CliRunner

from loamlight.cli import app
from loamlight.errors import InputError
from tests.lab import KEY
from tests.orders.desk import CARBON, SOILS
from tests.soils import table

PLACE = ("place", "114", "scans.csv", "--client", "Hill Farm", "--panel", "day", "--quantity", "reflectance")


@pytest.fixture
def run(in_process, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, group=("order",), code=0):
        result = CliRunner().invoke(app, [*group, *arguments], env={"LOAMLIGHT_KEY": KEY}, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return " ".join(result.output.replace("│", " ").split())

    return run


def test_an_order_goes_from_its_files_to_a_withdrawn_report(run, client):
    Path("scans.csv").write_bytes(table(SOILS[:12]))
    assert "12 scans added" in run(*PLACE, "--received", "2026-03-02")
    assert "Analyse these 3" in run("analyse", "114", "--count", "3", "--out", "work.csv")
    assert "114 Hill Farm 12 waiting for analyses" in run("list")

    header, *rows = csv.reader(Path("work.csv").read_text("utf-8-sig").splitlines())
    assert (header[:2], len(header), len(rows)) == (["sample_id", "SOC (%)"], 5, 3)
    slipped, truth = rows[0][0], dict(zip(SOILS.ids, CARBON, strict=True))
    Path("lab.csv").write_text(f"sample_id,SOC (%)\n{slipped},{10 * truth[slipped]:.2f}\n")
    run("upload", "114", "lab.csv", group=())
    assert f"In doubt: the SOC of {slipped}" in run("show", "114")
    assert "In doubt" not in run("accept", "114", slipped, "SOC")
    assert run("results", "114").count("analysed ") >= 1
    run("results", "114", "--out", "results.csv")
    assert len(Path("results.csv").read_text().splitlines()) == 1 + 12 * 4

    with pytest.raises(InputError, match="loamlight order laboratory"):
        run("report", "114")
    run("laboratory", "Valley Soil Lab", "1 Mill Lane")
    assert "no report has been issued" in run("amend", "114", "--reason", "None yet.", code=2)
    run("report", "114", "--draft", "--out", "draft.html")
    run("report", "114", "--out", "missing/report.html", code=2)
    assert client.reports().total == 0
    assert "revision 1" in run("report", "114", "--remarks", "Arrived damp.")
    assert "issued already" in run("report", "114", code=2)
    assert "revision 2" in run("amend", "114", "--reason", "A slip.", "--out", "report.html")
    assert "Arrived damp." in Path("report.html").read_text("utf-8")
    run("withdraw", "114", "--reason", "Wrong bags.")
    run("download", "114", "table.csv", "--revision", "1")
    assert {row["standing"] for row in csv.DictReader(Path("table.csv").read_text("utf-8-sig").splitlines())} == {
        "superseded"
    }
    assert [report.standing for report in client.reports().items] == ["withdrawn", "superseded"]


def test_refused_files_leave_an_order_to_upload_to(run, client):
    Path("scans.csv").write_text("not,a\nscan,file\n")
    with pytest.raises(InputError, match="is placed without its files"):
        run(*PLACE)
    assert client.order("114").next_step == "upload_scans"


def test_one_clients_senaite_files_name_no_other_clients_samples(run, client):
    Path("scans.csv").write_bytes(table(SOILS[:2], client=["Hill", "Dale"]))
    client.change_property("soils", "soc", tolerance=1e-6)
    only_hill = ("--out", "hill.csv", "--format", "senaite", "--only", "client=Hill")
    assert "SENAITE is sent SOC in %." in run("predict", "day-soc", "scans.csv", *only_hill, group=())
    omitted = Path("hill-omitted.csv").read_text()
    assert ("N000" in omitted, "N001" in omitted) == (True, False)
