"""Regrouping replicates keeps all that the lab entered."""

import numpy as np
import pytest

from loamlight.spectra import Spectra
from tests.files import csv_file
from tests.lab import ok, refused
from tests.soils import made_up_soils, table

ROUTE = "/v1/datasets/soils"
SOIL = made_up_soils(1)[0]


def scans(ids, dark=(), **columns):
    """Scans that agree as replicates do, except the `dark` ones."""
    levels = [(0.4 if name in dark else 1) + row / 1000 for row, name in enumerate(ids)]
    return table(Spectra.of(SOIL.wavelengths, np.outer(levels, SOIL.values[0]), ids), **columns)


def regroup(lab, replicates, **fields):
    return lab.post(f"{ROUTE}/regroupings", json={"replicates": replicates, **fields})


def sample(lab, name):
    return ok(lab.get(f"{ROUTE}/samples/{name}"))


def listed(lab, **query):
    return {item["sample_id"]: item for item in ok(lab.get(f"{ROUTE}/samples", params=query))["items"]}


def stored(lab, **query):
    return {name: (item["scan_count"], item["references"].get("soc")) for name, item in listed(lab, **query).items()}


def effects(reply):
    return {(effect["sample_id"], effect["kind"]) for effect in reply["effects"]}


def exclude(lab, name, reason="spilt"):
    ok(lab.post(f"{ROUTE}/exclusions", json={"sample_ids": [name], "reason": reason}))


def change(lab, name, **body):
    return lab.patch(f"{ROUTE}/samples/{name}", json=body)


def move(lab, name, target):
    ok(lab.patch(f"{ROUTE}/scans/{sample(lab, name)['scans'][-1]['id']}", json={"sample_id": target}))


def send(lab, values, **fields):
    return ok(lab.upload(csv_file([["sample", "soc"], *values.items()]), route="references", **fields))


def test_a_dry_run_gives_the_same_reply_and_changes_nothing(lab):
    ok(lab.upload(scans(["a_1", "a_2", "a_3"], dark=["a_3"], soc=[1], cup=["x", "y", "z"])))
    before, shown = listed(lab), ok(regroup(lab, "prefix", dry_run=True))
    assert listed(lab) == before
    assert ok(regroup(lab, "prefix")) == shown | {"stored": True}
    assert shown["values"] == {"a": {"soc": 1}}
    assert ok(regroup(lab, "prefix"))["samples"] == {}


def test_every_contradiction_is_named_and_nothing_changes(lab):
    ok(lab.upload(scans(["a_1", "a_2", "b_1", "b_2", "c_1", "c_2"], soc=[1, 1, 2, 3, 4, 5])))
    before, refusal = stored(lab), refused(regroup(lab, "prefix"), 409)
    assert all(words in refusal for words in ("b_1 (2)", "b_2 (3)", "c_2 (5)"))
    assert "do not divide" in refused(regroup(lab, 4))
    assert stored(lab) == before
    assert ok(regroup(lab, "prefix", sample_ids=["a_1", "a_2"]))["samples"] == {"a": ["a_1", "a_2"]}
    assert (stored(lab)["a"], stored(lab, waiting=True)) == ((2, 1), {})


@pytest.mark.parametrize("rules", [["prefix"], [2], [3], [2, 3], [3, "prefix", 6, 2]], ids=str)
def test_splitting_again_gives_each_scan_its_own_metadata_and_values(lab, rules):
    ids = ["a_1", "a_2", "a_3", "b_1", "b_2", "b_3"]
    ok(lab.upload(scans(ids, soc=[None, 2, 2, None, None, 2], site=list("uvvwxy"), farm=["Hill"] * 6)))
    before = listed(lab)
    for rule in rules:
        ok(regroup(lab, rule))
    assert ok(regroup(lab, "name"))["withdrawn"] == []
    assert (listed(lab), listed(lab, waiting=True)) == (before, {})


def test_metadata_that_differs_stays_with_its_scan_and_a_corrected_cell_wins(lab):
    ok(lab.upload(scans(["a_1", "a_2", "a_3"], site=["nroth"] * 3, remark=[None, "wet", "cracked"])))
    ok(change(lab, "a_3", metadata={"site": "north"}))
    assert effects(ok(regroup(lab, "prefix"))) == {("a", "metadata")}
    formed = sample(lab, "a")
    assert formed["metadata"] == {"site": "north", "remark": "wet"}
    assert [scan["metadata"] for scan in formed["scans"]] == [{"site": "nroth"}] * 2 + [{"remark": "cracked"}]
    ok(change(lab, "a", metadata={"site": "south"}))
    ok(regroup(lab, "name"))
    assert {item["metadata"]["site"] for item in listed(lab).values()} == {"south"}


def test_renamed_moved_and_merged_scans_stay_where_the_lab_put_them(lab):
    ok(lab.upload(scans(["a_1", "a_2", "q_3", "b_1", "b_2", "b_3", "c_1", "d_1", "e_1"])))
    ok(change(lab, "q_3", sample_id="a_3"))
    move(lab, "b_3", "a_1")
    ok(change(lab, "d_1", sample_id="c_1", merge=True))
    ok(change(lab, "e_1", sample_id="plot-12"))
    reply = ok(regroup(lab, "prefix"))
    assert reply["samples"] == {"a": ["a_1", "a_2", "q_3", "b_3"], "b": ["b_1", "b_2"], "c": ["c_1", "d_1"]}
    assert effects(reply) == {("a", "corrected"), ("c", "corrected"), ("plot-12", "corrected")}
    ok(change(lab, "b", sample_id="north"))
    assert ok(regroup(lab, "prefix"))["samples"] == {}
    ok(regroup(lab, "prefix", keep_corrections=False))
    assert {name: count for name, (count, _) in stored(lab).items()} == {"a": 2, "b": 3} | dict.fromkeys("qcde", 1)


def test_a_value_corrected_under_one_scan_is_not_brought_back_by_another(lab):
    ok(lab.upload(scans(["a_1", "a_2", "b_1", "b_2"], soc=[18.5, 18.5, 7, 7])))
    send(lab, {"a_2": 1.85}, existing="replace")
    ok(lab.delete(f"{ROUTE}/references", params={"sample_id": "b_1", "property": "soc"}))
    assert effects(ok(regroup(lab, "prefix"))) == {("a", "outdated_value"), ("b", "outdated_value")}
    assert stored(lab) == {"a": (2, 1.85), "b": (2, None)}
    assert [entry["value"] for entry in sample(lab, "a")["history"]] == [18.5, 18.5, 1.85]


@pytest.mark.parametrize(
    ("rule", "odd", "formed", "aside"),
    [("prefix", "a_1", "a", "a_1"), (3, "a_2", "a_1", "a_2"), (3, "a_1", "a_1", "a_1 (left out)")],
)
@pytest.mark.parametrize("is_excluded", [False, True], ids=["dark", "excluded"])
def test_one_bad_scan_is_left_out_and_its_sample_stays_in_use(lab, rule, odd, formed, aside, is_excluded):
    ids = ["a_1", "a_2", "a_3"]
    only_there = {"soc": [5 if name == odd else None for name in ids], "site": [name == odd or None for name in ids]}
    ok(lab.upload(scans(ids, dark=[] if is_excluded else [odd], **only_there)))
    if is_excluded:
        exclude(lab, odd)
    assert effects(ok(regroup(lab, rule))) == {(formed, "left_out"), (formed, "lent_value")}
    assert (stored(lab, excluded=False), stored(lab, excluded=True)) == ({formed: (2, 5)}, {aside: (1, 5)})
    assert ("spilt" if is_excluded else "disagrees") in sample(lab, aside)["excluded"]
    assert list(sample(lab, formed)["metadata"]) == ["site"]
    assert ok(regroup(lab, rule))["samples"] == {}


def test_the_value_of_an_excluded_scan_does_not_contradict_the_others(lab):
    ok(lab.upload(scans(["a_1", "a_2"], soc=[90, 9])))
    exclude(lab, "a_1")
    ok(regroup(lab, "prefix"))
    assert stored(lab) == {"a_1": (1, 90), "a": (1, 9)}


def test_two_scans_that_disagree_are_averaged_only_when_asked(lab):
    ok(lab.upload(scans(["a_1", "a_2"], dark=["a_2"])))
    reply = ok(regroup(lab, "prefix"))
    assert (reply["samples"], effects(reply)) == ({}, {("a", "not_formed")})
    assert ok(regroup(lab, "prefix", average_disagreeing=True))["samples"] == {"a": ["a_1", "a_2"]}


def test_a_sample_that_was_excluded_as_a_whole_stays_so(lab):
    ok(lab.upload(scans(["a_1", "a_2", "b_1", "b_2"])))
    send(lab, {"b": 1})
    for name, reason in {"a_1": "spilt", "a_2": "wet", "b": "mixed up"}.items():
        exclude(lab, name, reason)
    assert effects(ok(regroup(lab, "prefix"))) == {("a", "excluded"), ("b", "excluded")}
    assert {name: item["excluded"] for name, item in listed(lab).items()} == {"a": "spilt; wet", "b": "mixed up"}
    ok(regroup(lab, "name"))
    assert len(listed(lab, excluded=True)) == 4


def test_soils_grouped_by_mistake_do_not_keep_their_averaged_value(lab):
    upload = scans(["p1", "p2", "p3", "p4"], soc=[1, 1.1, 2, 2.1])
    ok(lab.upload(upload, replicates="2"))
    assert ok(regroup(lab, "name"))["withdrawn"] == ["p1", "p3"]
    assert set(stored(lab).values()) == {(1, None)}
    ok(lab.upload(upload))
    assert stored(lab) == {"p1": (1, 1), "p2": (1, 1.1), "p3": (1, 2), "p4": (1, 2.1)}


def test_the_values_of_a_split_sample_wait_until_it_is_formed_again(lab):
    ok(lab.upload(scans(["a_1", "a_2"], soc=[3, 3]), replicates="prefix"))
    assert effects(ok(regroup(lab, "name"))) == {("a", "waiting_value")}
    ok(regroup(lab, "prefix"))
    assert stored(lab) == {"a": (2, 3)}


@pytest.mark.parametrize("seed", range(3))
def test_no_series_of_regroupings_loses_anything_or_takes_an_excluded_scan_back(lab, seed):
    rng, ids = np.random.default_rng(seed), [f"{soil}_{number}" for soil in "abcd" for number in (1, 2, 3)]
    dark, excluded, analysed, moved = map(str, rng.choice(ids, 4, replace=False))
    ok(lab.upload(scans(ids, dark=[dark], cup=[f"cup {name}" for name in ids])))
    send(lab, {analysed: 7})
    exclude(lab, excluded)
    move(lab, moved, analysed)
    for rule in rng.choice(np.array(["prefix", "name", 2, 3, 4, 6], object), 5):
        ok(regroup(lab, rule))
        samples = [sample(lab, name) for name in listed(lab)]
        holder = {scan["name"]: held for held in samples for scan in held["scans"]}
        cups = {
            scan["name"]: (held["metadata"] | scan["metadata"])["cup"] for held in samples for scan in held["scans"]
        }
        assert cups == {name: f"cup {name}" for name in ids}
        assert holder[excluded]["excluded"]
        assert holder[analysed]["references"] == {"soc": 7}
        assert {name for name, held in holder.items() if held["excluded"]} <= {dark, excluded}
        assert holder[dark]["scan_count"] == 1 or holder[dark]["excluded"]


def test_metadata_sent_again_for_each_scan_changes_nothing(lab):
    upload = scans(["a_1", "a_2"], cup=["x", "y"])
    ok(lab.upload(upload))
    ok(regroup(lab, "prefix"))
    before = sample(lab, "a")
    ok(lab.upload(upload))
    assert sample(lab, "a") == before


def test_a_joined_id_still_finds_its_sample(lab):
    ok(lab.upload(scans(["a_1", "a_2"])))
    send(lab, {"A-1": 3}, join_near_matches=True)
    ok(regroup(lab, "prefix"))
    assert send(lab, {"A-1": 3})["joined"] == {"A-1": "a"}


def test_merging_and_moving_by_hand_lose_no_metadata_and_spread_no_exclusion(lab):
    ok(lab.upload(scans(["a", "b", "c"], remark=["dry", "wet", "cracked"], site=[None, None, "north"])))
    exclude(lab, "b")
    assert "restore it" in refused(change(lab, "b", sample_id="a", merge=True), 409)
    ok(lab.post(f"{ROUTE}/restorations", json={"sample_ids": ["b"]}))
    ok(change(lab, "b", sample_id="a", merge=True))
    move(lab, "c", "a")
    merged = sample(lab, "a")
    assert merged["metadata"] == {"remark": "dry", "site": "north"}
    assert [scan["metadata"] for scan in merged["scans"]] == [{}, {"remark": "wet"}, {"remark": "cracked"}]
