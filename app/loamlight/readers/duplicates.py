"""Several results for one sample and property are averaged, so they must truly be duplicate analyses."""

from collections import defaultdict
from collections.abc import Container, Sequence
from statistics import median

from loamlight.errors import listed
from loamlight.readers.options import ReadOptions
from loamlight.readers.problems import Problems
from loamlight.schemas.names import quoted
from loamlight.schemas.readings import Reference

FEWEST_SAMPLES = 5  # to tell how much samples differ
# The gap between results, as a share of the larger, that is too wide with and without knowing that.
WIDE_GAP, WIDE_GAP_AMONG_FEW = 0.2, 1 / 3
TRACE = 0.02  # of a property's high values; results near zero differ by large shares
DEVIATIONS_PER_MAD = 1.48


def refuse_false_duplicates(references: Sequence[Reference], options: ReadOptions, accepted: Container[str]) -> None:
    """`accepted` are the ids of samples whose results a data set has held before."""
    by_property: defaultdict[str, defaultdict[str, list[Reference]]] = defaultdict(lambda: defaultdict(list))
    for reference in references:
        by_property[reference.property][reference.sample_id].append(reference)

    problems = Problems()
    for by_sample in by_property.values():
        repeated = [results for name, results in by_sample.items() if len(results) > 1 and name not in accepted]
        if not repeated:
            continue
        share, least_gap = _tolerance([results[0].value for results in by_sample.values()])
        for results in repeated:
            problem = _named_differently(results)
            if not problem and options.duplicates != "average":
                problem = _far_apart(results, share, least_gap)
            if problem:
                problems.add(problem)
    problems.raise_any()


def _tolerance(values: list[float]) -> tuple[float, float]:
    """As a share and as an amount. Duplicates should be closer than two samples are, going by the median deviation."""
    trace = TRACE * sorted(map(abs, values))[len(values) * 9 // 10]
    if len(values) < FEWEST_SAMPLES:
        return WIDE_GAP_AMONG_FEW, trace
    centre = median(values)
    return WIDE_GAP, max(trace, DEVIATIONS_PER_MAD * median(abs(value - centre) for value in values))


def _named_differently(results: list[Reference]) -> str | None:
    """As are `SB` and `Sb`, or an exchangeable `Ca (mmolc/dm3)` and a total `Ca`."""
    if len({(result.label, result.unit is None) for result in results}) == 1:
        return None
    names = dict.fromkeys(f"{r.label} ({r.unit})" if r.unit else f"{r.label}" for r in results)
    return (
        f"{' and '.join(map(quoted, list(names)[:3]))} would be averaged as one property, since letter case and units"
        " do not tell names apart; rename one or, if they are one analysis, write them alike."
    )


def _far_apart(results: list[Reference], share: float, least_gap: float) -> str | None:
    values = [result.value for result in results]
    gap, level = max(values) - min(values), max(map(abs, values))
    if gap <= max(share * level, least_gap):
        return None
    return (
        f"The sample {quoted(results[0].sample_id)} has very different values of {results[0].label}"
        f" ({listed(f'{value:g}' for value in values)}), as when two samples get one id; correct the id, name better"
        " ids in `id_column` or `columns` or, if they are duplicate analyses, set `duplicates` to average."
    )
