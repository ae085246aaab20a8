"""Downloads as a real spreadsheet program shows them."""

import os
import shutil
import subprocess
from dataclasses import replace
from datetime import datetime

import pytest
from python_calamine import CalamineWorkbook

from tests.lab import ok
from tests.soils import made_up_soils, table

IDS = ["007", "Müller 1", "1-2", "=1+1", "1E5"]


@pytest.fixture
def database_kind():
    return "sqlite"


def opened(paths, folder):
    """Each file's rows, after LibreOffice has opened it with its defaults and saved it."""
    program = shutil.which("soffice")
    if program is None and not os.environ.get("CI"):
        pytest.skip("LibreOffice is not on PATH")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    by_its_mark = "--infilter=CSV:44,34,0"  # commas and quotes, and no encoding given
    for options, suffix in (([], ".xlsx"), ([by_its_mark], ".csv")):
        sources = [path for path in paths if path.suffix == suffix]
        subprocess.run(
            [program, profile, *options, "--headless", "--convert-to", "ods", "--outdir", folder, *sources],
            check=True,
            capture_output=True,
            timeout=300,
        )
    return [
        CalamineWorkbook.from_path(folder / f"{path.stem}.ods")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
        for path in paths
    ]


@pytest.mark.slow
def test_units_ids_and_numbers_survive_libreoffice(lab, tmp_path):
    spectra, salinity = made_up_soils(30)
    ok(lab.upload(table(spectra, **{"EC (µS/cm)": 1000 * salinity})))
    lab.run(property="ec")
    batch = lab.predict(replace(spectra[: len(IDS)], ids=IDS))
    values = [round(result["value"], batch["decimals"]) for result in batch["predictions"]]
    paths = [tmp_path / name for name in ("xlsx.xlsx", "long.csv", "wide.csv")]
    for path in paths:
        path.write_bytes(lab.get(f"/v1/predictions/{batch['id']}?format={path.stem}").content)

    workbook, long, wide = (
        [dict(zip(header, row, strict=True)) for row in rows] for header, *rows in opened(paths, tmp_path)
    )
    assert [row["sample_id"] for row in workbook] == IDS
    assert abs(workbook[0]["created_at"] - datetime.fromisoformat(batch["created_at"]).replace(tzinfo=None)).seconds < 2
    for rows in (workbook, long):
        assert [(row["value"], row["unit"]) for row in rows] == [(value, "µS/cm") for value in values]
    assert [row["EC (µS/cm)"] for row in wide] == values
    for rows in (long, wide):
        # A CSV cannot say that 007 is text; only the workbook keeps such ids.
        assert [row["sample_id"] for row in rows][1:4] == ["Müller 1", "1-2", "'=1+1"]
