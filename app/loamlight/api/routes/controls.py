from loamlight.api import access
from loamlight.api.access import Analyst, Predictor
from loamlight.api.parameters import Paging
from loamlight.lab.predictions import control_soils
from loamlight.schemas.base import Page
from loamlight.schemas.controls import ControlChart, ControlView, NewControl

router = access.router("/v1/controls", "control soils")


@router.post("", status_code=201)
def mark_control(call: Analyst, body: NewControl) -> ControlView:
    """From now on, each scan under this id checks its instrument."""
    return call.write(lambda db: control_soils.mark(db, body))


@router.get("")
def list_controls(call: Predictor, window: Paging) -> Page[ControlView]:
    with call.read() as db:
        return control_soils.page(db, window)


@router.get("/{sample_id:path}")
def get_control_chart(call: Predictor, sample_id: str) -> ControlChart:
    with call.read() as db:
        return control_soils.chart(db, sample_id)


@router.delete("/{sample_id:path}", status_code=204)
def unmark_control(call: Analyst, sample_id: str) -> None:
    call.write(lambda db: control_soils.unmark(db, sample_id))
