"""An instrument's state, and the results that it holds."""

from datetime import timedelta

import numpy as np
import pytest

from loamlight.lab.predictions import controls
from loamlight.lab.predictions.control_soils import control_of
from loamlight.spectra import Spectra
from loamlight.store.columns import now
from tests.lab import files, ok, refused
from tests.soils import COARSE, made_up_soils, table

pytestmark = pytest.mark.slow


SOILS, _ = made_up_soils(10, seed=1)
FAULT = 0.9


class Bench:
    """Makes scans of one soil as the control, and of another as any sample."""

    def __init__(self, lab):
        self.lab, self.random = lab, np.random.default_rng(0)

    def scan(self, name, gain=1):
        soil = SOILS.values[0 if name.startswith("QC") else 1]
        return Spectra.of(COARSE, soil * gain * self.random.normal(1, 0.002), [name])

    def sheet(self, scans, instrument=None, times=()):
        columns = {"instrument": [instrument] * len(scans)} if instrument else {}
        columns |= {"taken_at": [f"2024-05-{time}" for time in times]} if times else {}
        return files(scans_csv=table(Spectra.stack(scans), **columns))

    def run(self, *scans, model="soc", **details):
        return ok(self.lab.post(f"/v1/models/{model}/predictions", files=self.sheet(scans, **details)))

    def holds(self, *scans, **details):
        """Whether a sample that is sent with these scans is held."""
        return "control_failed" in self.run(self.scan("S"), *scans, **details)["predictions"][0]["flags"]

    def set_limits(self, instrument=None):
        for day in range(1, 7):
            self.run(last := self.scan("QC1"), instrument=instrument, times=[f"0{day}T08:00"] if instrument else ())
        return last

    def states(self):
        return {found["instrument"]: found["state"] for found in ok(self.lab.get("/v1/controls/QC1"))["instruments"]}


def mark(lab):
    lab.stock(40, 40)
    lab.run()
    ok(lab.post("/v1/controls", json={"sample_id": "QC1"}))


@pytest.fixture
def preparation():
    return mark


@pytest.fixture
def bench(lab):
    return Bench(lab)


def test_only_a_newer_scan_clears_a_failure(bench, lab, monkeypatch):
    assert "No control soil has checked" in bench.run(bench.scan("S"))["notes"][0]
    bench.run(bench.scan("QC1"))
    assert bench.states() == {None: "not_checked"}
    old = bench.set_limits()
    assert bench.states() == {None: "passed"}
    assert "control" not in str(bench.run(bench.scan("S"))["notes"])

    assert bench.holds(*(failed := [bench.scan(f"QC1_{number}", FAULT) for number in (1, 2, 3)]))
    assert bench.holds(old)
    monkeypatch.setattr(controls, "now", lambda: now() + timedelta(days=30))
    assert (bench.holds(), bench.states()) == (True, {None: "failed"})

    assert not bench.holds(bench.scan("QC1"))
    assert bench.holds(*failed)  # the run that they came with, and no other
    assert (bench.holds(), bench.states()) == (False, {None: "passed"})
    assert len(ok(lab.get("/v1/controls/QC1"))["points"]) == 9
    assert ok(lab.get("/v1/audit?action=control.fail"))["total"] == 1


def test_a_restart_needs_a_new_scan_too(bench, lab):
    bench.set_limits()
    bench.run(bench.scan("QC1", FAULT))
    ok(lab.post("/v1/controls", json={"sample_id": "QC1", "restart": True}))
    assert [bench.holds(), bench.holds(bench.scan("QC1", FAULT)), bench.holds()] == [True, False, False]


def test_a_failure_for_one_model_is_not_cleared_by_another(bench, lab):
    lab.run(model="infrared", recipe=[{"step": "trim", "start": 1500, "end": 2400}])
    bench.set_limits()

    def tinted():
        scan = bench.scan("QC1")
        return scan.with_values(scan.values * np.interp(COARSE, [350, 750], [0.85, 1]))

    assert not bench.holds(first := tinted(), model="infrared")
    assert bench.holds(first)  # one scan, sent to each model in turn
    assert bench.holds(tinted(), model="infrared")
    assert not bench.holds(bench.scan("QC1"), model="infrared")
    assert not bench.holds()


def test_a_failure_holds_its_own_instrument_under_any_name_and_no_other(bench, lab):
    coarser, _ = lab.stock(40, 40, "other", wavelengths=COARSE[10::2])
    lab.run(dataset="other", model="other")
    bench.set_limits("ASD 1")
    bench.run(bench.scan("QC1", FAULT), instrument="ASD 1")
    assert [bench.holds(instrument=name) for name in ("ASD 1", None, "ASD 2")] == [True, True, False]
    assert lab.predict(coarser[:1], "other")["predictions"][0]["status"] == "ok"
    bench.run(bench.scan("QC1"), instrument="ASD 2")
    assert bench.states() == {"ASD 1": "failed", "ASD 2": "not_checked"}
    assert bench.holds(bench.scan("QC1", FAULT))  # without its name it has no limits, so it has not passed


def test_samples_go_by_when_they_were_scanned(bench):
    bench.set_limits("ASD 1")
    checks = {"10T08:00": 1, "10T12:00": FAULT, "10T14:00": 1, "11T08:00": FAULT}
    for time in ("11T08:00", "10T12:00", "10T14:00", "10T08:00"):  # the passes arrive last
        bench.run(bench.scan("QC1", checks[time]), instrument="ASD 1", times=[time])
    assert bench.states() == {"ASD 1": "failed"}
    expected = {"09T10:00": False, "10T11:00": True, "10T13:00": True, "10T15:00": False, "20T10:00": True}
    expected["01T00:00"] = True  # by a clock that was reset
    assert {time: bench.holds(instrument="ASD 1", times=[time]) for time in expected} == expected
    assert bench.holds(instrument="ASD 1")


def test_an_order_follows_the_controls_whenever_they_arrive(bench, lab):
    bench.set_limits("ASD 1")
    ok(lab.post("/v1/datasets", json={"name": "order", "order": {"client": "Hill Farm", "models": ["soc"]}}))

    def upload(scans, **details):
        ok(lab.post("/v1/datasets/order/spectra", files=bench.sheet(scans, "ASD 1", **details)))

    def held():
        results = ok(lab.get("/v1/datasets/order/results"))["items"]
        return {result["sample_id"]: "control_failed" in result["flags"] for result in results}

    scans = [bench.scan("QC1_1"), bench.scan("A"), bench.scan("QC1_2"), bench.scan("B")]
    upload(scans, times=["10T08:00", "10T09:00", "10T10:00", "10T11:00"])
    assert held() == {"A": False, "B": False}
    bench.run(bench.scan("QC1", FAULT), instrument="ASD 1", times=["10T12:00"])
    upload([bench.scan("C")])
    assert held() == {"A": False, "B": True, "C": True}
    upload([bench.scan("QC1_3"), bench.scan("B")])
    assert held() == {"A": False, "B": False, "C": True}
    points = ok(lab.get("/v1/controls/QC1"))["points"][-4:]
    assert [(point["order"], point["state"]) for point in points] == [
        *[("order", "passed")] * 2,
        (None, "failed"),
        ("order", "passed"),
    ]


def test_a_control_at_each_end_of_a_table_makes_two_checks(bench, lab):
    bench.set_limits()
    scans = [bench.scan("QC1_1", 1.04), bench.scan("S"), bench.scan("QC1_2", 0.96), bench.scan("T"), bench.scan("QC1")]
    assert "control_failed" in bench.run(*scans)["predictions"][1]["flags"]  # though their mean is sound
    points = ok(lab.get("/v1/controls/QC1"))["points"][6:]
    assert [point["state"] for point in points] == ["passed", "failed", "failed"]


def test_sending_a_held_scan_again_does_not_release_it(bench, lab):
    bench.set_limits()
    bench.run(sample := bench.scan("A", FAULT), bench.scan("QC1", FAULT))
    assert not bench.holds(bench.scan("QC1"))
    assert "control_failed" in bench.run(sample)["predictions"][0]["flags"]
    ok(lab.post("/v1/datasets", json={"name": "order", "order": {"client": "Hill Farm", "models": ["soc"]}}))
    ok(lab.post("/v1/datasets/order/spectra", files=bench.sheet([sample, bench.scan("B")])))
    results = ok(lab.get("/v1/datasets/order/results"))["items"]
    assert ["control_failed" in result["flags"] for result in results] == [True, False]


def test_a_failure_that_was_mended_within_a_run_spares_the_samples_after_that(bench):
    bench.set_limits("ASD 1")
    scans = [bench.scan("QC1_1", FAULT), bench.scan("A"), bench.scan("QC1_2"), bench.scan("B")]
    run = bench.run(*scans, instrument="ASD 1", times=["10T08:00", "10T08:10", "10T08:30", "10T09:00"])
    assert ["control_failed" in result["flags"] for result in run["predictions"]] == [True, True, False, False]


def test_a_pass_that_is_dated_ahead_hides_no_later_failure_under_any_spelling(bench, lab):
    bench.set_limits("ASD 1")
    sheet = table(bench.scan("QC1"), instrument=["ASD 1"], taken_at=["9999-12-31T23:59"])
    ok(lab.post("/v1/models/soc/predictions", files=files(scans_csv=sheet)))
    bench.run(bench.scan("QC1", FAULT), instrument="ASD 1", times=["10T08:00"])
    assert bench.states() == {"ASD 1": "failed"}
    assert [bench.holds(instrument=name) for name in ("ASD 1", "asd-1")] == [True, True]


def test_a_control_on_countless_instruments_is_refused(bench, lab):
    sheet = table(Spectra.stack([bench.scan("QC1") for _ in range(51)]), instrument=[f"A{n}" for n in range(51)])
    assert "instruments" in refused(lab.post("/v1/models/soc/predictions", files=files(scans_csv=sheet)), 413)


@pytest.mark.parametrize("name", ["qc-1", "QC1_1", "QC1 2.asd", "QC100007", "QC1.003", "QC1rep2", "QC1_2_00001"])
def test_a_control_soil_is_known_by_its_replicates_names(name):
    assert control_of(name, {"q c 1"}) == "q c 1"


def test_a_neighbouring_id_is_no_control():
    assert [control_of(name, {"q c 1", "a"}) for name in ("QC10", "QC12_1", "A01")] == [None] * 3
    assert control_of("QC1_2", {"q c 1", "q c 1 2"}) == "q c 1 2"
