"""Notes and refusals keep their codes and values on the way to whoever acts on them."""

import pickle

import pytest

from loamlight.errors import InputError, Message
from loamlight.readers import read_files
from loamlight.schemas.readings import File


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
