"""Notes and refusals keep their codes and values on the way to whoever acts on them."""

import pickle

import numpy as np
import pytest

from loamlight.errors import InputError, Message
from loamlight.lab.models.loading import current
from loamlight.readers import read_files
from loamlight.schemas.readings import File
from tests.lab import ok
from tests.soils import made_up_soils, table


def test_a_message_keeps_its_code_under_a_place_and_between_processes():
    error = InputError(Message("Too dark.", "dark", limit=1).at("row 2", row=2).at("a.csv"), "Plain.")
    first, second = pickle.loads(pickle.dumps(error)).problems
    assert (first, first.code, first.values) == ("a.csv: row 2: Too dark.", "dark", {"limit": 1, "row": 2})
    assert (second, second.code, second.values) == ("Plain.", None, {})


def test_a_problem_names_its_file_whatever_the_name_holds():
    with pytest.raises(InputError) as raised:
        read_files([File("a: b.asd", b""), File("a", b"sample_id,soc\nS1,2\n")])
    assert [problem.values["files"] for problem in raised.value.problems] == [["a: b.asd"]]


def test_a_refusal_gives_a_cause_for_each_problem(lab):
    lab.stock()
    refusal = lab.submit(validation={"scheme": "k_fold", "folds": 1}).json()
    (problem,), (cause,) = refusal["problems"], refusal["causes"]
    assert refusal["detail"] == problem
    assert (cause["code"], cause["values"]["ge"], cause["values"]["path"][-1]) == ("greater_than_equal", "2", "folds")


def test_a_predictor_is_warned_of_a_weak_model_and_told_no_sample_s_id(lab):
    spectra, carbon = made_up_soils(40)
    spectra.values[3] = 0.99  # a white panel, which a note names
    ok(lab.upload(table(spectra, soc=np.random.default_rng(0).permutation(carbon)), quantity="reflectance"))
    notes, predictor = lab.run()["notes"], lab.bearer("predictor")
    assert "hardly better than the mean" in notes[0]
    assert any("S003" in note for note in notes)
    seen = ok(lab.get("/v1/models/soc/versions/1", headers=predictor))["notes"]
    assert seen == [note for note in notes if "S003" not in note]
    assert "hardly better than the mean" in lab.get("/v1/models/soc/report", headers=predictor).text


def test_the_warnings_that_release_0_2_stored_get_their_codes(lab):
    lab.stock()
    lab.run()
    stored = ["This model is hardly better than the mean of its reference values, so...", "These scans are plainly..."]
    record = ok(lab.get("/v1/models/soc/versions/1")) | {"format": 2, "notes": stored}
    assert [(note["text"], note["code"]) for note in current(record)["notes"]] == [
        (stored[0], "weak_model"),
        (stored[1], None),
    ]
