from typing import Literal

import numpy as np
from fastapi import Response

from loamlight.api import access
from loamlight.api.access import Predictor
from loamlight.api.downloads import BYTES, CSV, download, offered
from loamlight.lab.predictions import kept_scans
from loamlight.readers import ExportRow, write_table
from loamlight.schemas.predictions import KeptScan

router = access.router("/v1", "predictions")


@router.get("/scans/{sha256}", response_model=KeptScan, responses=offered(CSV, BYTES))
def get_kept_scan(
    call: Predictor,
    sha256: str,
    format: Literal["json", "csv", "bytes"] = "json",
    sample_id: str | None = None,
    run_id: str | None = None,
) -> KeptScan | Response:
    """A scan that was sent for prediction. As `bytes` it is the very file that has this SHA-256.

    If the same spectrum was sent more than once, `sample_id` and `run_id` say whose names it should bear.
    """
    with call.read() as db:
        scan = kept_scans.find(db, sha256, sample_id, run_id)
    if format == "csv":
        row = ExportRow(
            scan.sample_id, np.array(scan.reflectance), scan.name, scan.splices, scan.instrument, scan.taken_at
        )
        return download(f"{sha256}.csv", b"".join(write_table(np.array(scan.wavelengths), [row])), CSV)
    if format == "bytes":
        return download(f"{sha256}.bin", np.array([scan.wavelengths, scan.reflectance], "<f8").tobytes())
    return scan
