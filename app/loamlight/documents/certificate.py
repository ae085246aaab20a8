"""A run's results, for the lab's client."""

from collections.abc import Sequence
from datetime import UTC, datetime

from loamlight.calibration.groups import plain
from loamlight.documents.rendering import DOCUMENTS
from loamlight.lab.predictions.sheet import Sheet
from loamlight.schemas.flags import FLAGS
from loamlight.schemas.models import VersionView


def certificate(sheet: Sheet, versions: Sequence[VersionView]) -> str:
    firsts = [first for first, *_ in sheet.rows.values()]
    shared = {
        name: firsts[0].metadata[name]
        for name in sheet.details
        if len({plain(own.metadata.get(name, "")) for own in firsts}) == 1
    }
    raised = {flag for row in sheet.rows.values() for own in row for flag in own.flags}
    return DOCUMENTS.get_template("certificate.html").render(
        sheet=sheet,
        run=sheet.columns[0],
        versions=versions,
        shared=shared,
        flags=FLAGS,
        marks={flag: number for number, flag in enumerate((flag for flag in FLAGS if flag in raised), 1)},
        printed_at=datetime.now(UTC),
    )
