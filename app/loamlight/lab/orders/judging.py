"""An order's results: its estimates, improved by its analyses and judged together. Nothing is stored here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from loamlight.arrays import Floats, Mask
from loamlight.calibration.compositions import SLACK
from loamlight.calibration.judging import judge_together
from loamlight.calibration.metrics import rmse
from loamlight.calibration.refinement.analyses import Refinement, is_impossible, refined
from loamlight.calibration.trust.verdicts import Measurements, Verdicts
from loamlight.errors import listed
from loamlight.lab.orders.inputs import OrderInputs
from loamlight.lab.orders.measuring import MeasuredOrder, measure
from loamlight.lab.predictions.serving import Served
from loamlight.schemas.estimates import Estimate
from loamlight.schemas.flags import Flag, status_of
from loamlight.schemas.orders import Doubt, Findings

SIGNIFICANCE = 0.025  # of each of the two tests that the model's own estimates must pass

Content = dict[str, Any]  # an OrderResult as JSON, without its metadata and its dates


@dataclass(frozen=True)
class JudgedOrder:
    results: list[list[Content]]  # by property
    findings: list[Findings]
    notes: list[str]


def judge(inputs: OrderInputs) -> JudgedOrder:
    order = measure(inputs)
    refinements, verdicts = verdicts_of(order)
    results, findings = [], []
    for version, found, refinement, judged in zip(inputs.versions, order.measured, refinements, verdicts, strict=True):
        results.append(_results(order, version, refinement, judged))
        findings.append(_findings(inputs, version, found, refinement, results[-1]))
    notes = [note for judged in verdicts for note in judged.notes]
    if rescanned := [name for name, scans in order.scans.items() if len(scans) < len(inputs.scans[name])]:
        notes.append(f"A scan of {listed(rescanned)} does not count, since there is a better one.")
    return JudgedOrder(results, findings, list(dict.fromkeys([*notes, *_misfitting_fractions(inputs)])))


def verdicts_of(order: MeasuredOrder) -> tuple[list[Refinement], list[Verdicts]]:
    """A doubtful analysis takes no part here, not even as a fraction that the others must add up with."""
    inputs = order.inputs
    refinements = [_refined(order, *pair) for pair in zip(inputs.versions, order.measured, strict=True)]
    measured, confirmed = [], []
    for version, refinement in zip(inputs.versions, refinements, strict=True):
        measured.append(
            refinement.found.with_analyses(np.where(refinement.doubtful, np.nan, inputs.reference(version)))
        )
        confirmed.append(_is_enough(version, refinement.used))
    return refinements, judge_together(
        inputs.versions, measured, inputs.compositions, inputs.level, inputs.metadata, confirmed
    )


def _refined(order: MeasuredOrder, version: Served, found: Measurements) -> Refinement:
    reference, accepted = order.inputs.reference(version), order.inputs.is_accepted(version)
    is_wrong = is_impossible(version.calibration, version.criteria, reference) & ~accepted
    if np.isnan(reference[order.sound_rows]).all():
        return Refinement(found, np.zeros_like(is_wrong), is_wrong)
    return refined(version.calibration, found, order.neighbourhood, order.sound_rows, reference, accepted, is_wrong)


def _misfitting_fractions(inputs: OrderInputs) -> Iterator[str]:
    """Analyses never move, so nothing makes them add up."""
    for composition in inputs.compositions:
        parts, total = [inputs.analyses[part] for part in composition.parts], composition.total
        sums = {name: sum(part[name] for part in parts) for name in parts[0] if all(name in part for part in parts)}
        if misfits := [f"{name} ({found:.4g})" for name, found in sums.items() if abs(found / total - 1) > SLACK]:
            yield f"The analyses of {listed(composition.parts)} do not add up to {total:g} for {listed(misfits)}."


def _is_enough(version: Served, used: Mask) -> bool:
    thresholds, is_unconfirmed = version.calibration.thresholds, version.calibration.is_unconfirmed
    return int(used.sum()) >= (thresholds.fewest_validating if is_unconfirmed else thresholds.fewest_confirming)


def _results(order: MeasuredOrder, version: Served, refinement: Refinement, verdicts: Verdicts) -> list[Content]:
    inputs, analyses = order.inputs, order.inputs.analyses[version.property]
    heading = version.heading() | {"level": inputs.level}
    held_out = version.calibration.judge(refinement.found, inputs.level, criteria=version.criteria)
    results = {}
    for row, estimate in enumerate(verdicts.as_estimates().estimates):
        name = estimate.sample_id
        origin: Content = {"source": "estimate", "held_out": None}
        if name in analyses:
            origin = {"source": "analysis", "held_out": _bounded(held_out, row)}
            estimate = _bare_analysis(version, name, analyses[name], True) if refinement.doubtful[row] else estimate
        files = dict.fromkeys(stored.scan.file for stored in order.scans[name] if stored.scan.file)
        scans = {"scans": [stored.sha256 for stored in order.scans[name]], "files": list(files)}
        results[name] = vars(estimate) | heading | origin | scans
    for name in analyses.keys() - results.keys():
        is_wrong = is_impossible(version.calibration, version.criteria, np.array(analyses[name]))
        is_doubtful = bool(is_wrong) and (name, version.property) not in inputs.accepted
        unscanned: Content = {"source": "analysis", "held_out": None, "scans": [], "files": []}
        results[name] = vars(_bare_analysis(version, name, analyses[name], is_doubtful)) | heading | unscanned
    return [results[name] for name in inputs.metadata if name in results]


def _bare_analysis(version: Served, name: str, value: float, is_doubtful: bool) -> Estimate:
    flags: list[Flag] = ["doubtful_analysis"] if is_doubtful else []
    classes = version.criteria.classes
    return Estimate(
        sample_id=name,
        status=status_of(flags),
        value=value,
        lower=None,
        upper=None,
        flags=flags,
        novelty=0,
        class_name=classes.of(value) if classes else None,
    )


def _bounded(verdicts: Verdicts, row: int) -> Content | None:
    numbers = {"value": verdicts.values[row], "lower": verdicts.lower[row], "upper": verdicts.upper[row]}
    known = {name: float(number) if np.isfinite(number) else None for name, number in numbers.items()}
    return None if known["value"] is None else known


def _findings(
    inputs: OrderInputs, version: Served, found: Measurements, refinement: Refinement, results: list[Content]
) -> Findings:
    used, reference = refinement.used, inputs.reference(version)[refinement.used]
    findings = Findings(
        **version.heading(),
        analysed=len(inputs.analyses[version.property]),
        doubtful=[
            Doubt(
                sample_id=result["sample_id"], value=result["value"], estimate=(result["held_out"] or {}).get("value")
            )
            for result in results
            if "doubtful_analysis" in result["flags"]
        ],
        compared=len(reference),
        verdict="unconfirmed",
    )
    if len(reference):
        served = version.calibration.judge(found, inputs.level, criteria=version.criteria)
        errors = served.values[used] - reference
        findings.covered = int(np.sum(~((reference < served.lower[used]) | (reference > served.upper[used]))))
        findings.bias, findings.rmse_before = float(errors.mean()), rmse(served.values[used], reference)
        findings.rmse_after = rmse(refinement.found.values[used], reference)
        if _is_enough(version, used):
            findings.verdict = "confirmed" if _has_held(errors, findings.covered, inputs.level) else "corrected"
    return findings


def _has_held(errors: Floats, covered: int, level: float) -> bool:
    """Whether the model's own estimates show no bias, and its intervals cover as many as they should."""
    allowed_bias = stats.t.isf(SIGNIFICANCE / 2, len(errors) - 1) * stats.sem(errors)
    return bool(abs(errors.mean()) <= allowed_bias and stats.binom.cdf(covered, len(errors), level) > SIGNIFICANCE)
