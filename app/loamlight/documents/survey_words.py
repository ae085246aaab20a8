"""A survey in sentences, for its report and its workbook."""

from loamlight import __version__
from loamlight.documents import words
from loamlight.documents.words import figure
from loamlight.errors import listed
from loamlight.schemas.jobs import JobView
from loamlight.schemas.surveys import Difference, Effort, Interval, SurveyResult, SurveyRow, Total

BASES = {
    "design": "design-based: the analysed samples were drawn at random, and their errors correct the estimates",
    "model": "model-based: they take the errors that are known to be typical of the rest",
}
DENSITIES = {
    "fine_earth": "that of the fine earth",
    "whole_soil": "that of the whole soil",
    "fine_earth_per_core_volume": "the mass of fine earth over the whole core's volume",
}


def finding(job: JobView, result: SurveyResult) -> list[str]:
    """Say what was found: each campaign and the change, or else the whole."""
    quantity, rows = job.request["property"], {row.group: row for row in result.rows}
    if result.stock_depth_cm:
        depth = f"to {result.stock_depth_cm:g} cm"
        quantity = f"stock of {quantity} {'on equivalent soil mass' if is_on_equivalent_mass(result) else depth}"
    sentences = []
    for row in [rows[name] for name in result.campaigns] or result.rows[-1:]:
        if row.mean is not None:
            when = f"In {row.group}, the" if row.group else "The"
            sentences.append(f"{when} mean {quantity} is {_amount(row, row.mean, result)}{_total(row.total, result)}.")
    if masses := sorted({round(row.reference_mass) for row in result.strata if row.reference_mass}):
        span = f"{masses[0]:,} to {masses[-1]:,} t/ha, by stratum" if masses[1:] else f"{masses[0]:,} t/ha"
        sentences.append(f"Each stock is that of the topmost fine earth, down to a mass of {span}.")
    between = [change for change in result.differences if {change.first, change.second} <= set(result.campaigns)]
    if between or len(result.differences) == 1:
        sentences += _change((between or result.differences)[0], result)
    if doubted := [sample.sample_id for sample in result.samples if sample.layer and sample.layer.doubt]:
        sentences.append(f"Do not rely on these figures until the implausible layers {listed(doubted)} are checked.")
    return sentences


def is_on_equivalent_mass(result: SurveyResult) -> bool:
    return result.stock is not None and result.stock.comparison == "equivalent_mass"


def _change(change: Difference, result: SurveyResult) -> list[str]:
    noun = "change" if result.campaigns else "difference"
    amount = _amount(change, change.difference, result) + _total(change.total, result)
    sentences = [f"From {change.first} to {change.second}, the {noun} is {amount}."]
    up, down = ("a rise", "a fall") if result.campaigns else (f"more in {change.second}", f"more in {change.first}")
    if change.lower is None or change.upper is None:
        sentences.append(f"Too few sampling units leave it without an interval, so it shows neither {up} nor {down}.")
    elif change.lower > 0 or change.upper < 0:
        sentences.append(f"The interval excludes zero, so it shows {up if change.lower > 0 else down}.")
    else:
        sentences.append(f"The interval holds zero, so the survey shows neither {up} nor {down}.")
    if change.fixed_depth:
        fixed = _amount(change.fixed_depth, change.fixed_depth.value, result)
        sentences.append(
            f"To a fixed depth of {result.stock_depth_cm:g} cm it would be {fixed}, but there compaction"
            " counts as a gain."
        )
    return sentences


def _amount(bounds: SurveyRow | Difference | Interval, value: float, result: SurveyResult, unit: str = "") -> str:
    amount = f"{figure(value)} {unit or result.unit or ''}".strip()
    if bounds.lower is None:
        return amount
    return f"{amount} ({100 * result.level:g}% interval: {figure(bounds.lower)} to {figure(bounds.upper)})"


def _total(total: Total | None, result: SurveyResult) -> str:
    if not total:
        return ""
    tonnes = f", which on {total.area_ha:.10g} ha is {_amount(total.tonnes, total.tonnes.value, result, 't')}"
    return f"{tonnes}, or {figure(total.tonnes_co2.value)} t of CO₂" if total.tonnes_co2 else tonnes


def design(job: JobView, result: SurveyResult) -> list[tuple[str, str]]:
    """Topics and what is to be said of each: how the samples were taken, chosen, left out and estimated."""
    whole, request = result.rows[-1], job.request
    samples = f"{figure(whole.scanned)} were scanned, and {figure(whole.analysed)} of those analysed."
    if uncounted := sum(not sample.counted for sample in result.samples):
        samples += f" Another {figure(uncounted)} are litter or lie below the stock."
    if whole.equivalent_analyses and whole.analysed:
        samples += f" Without spectra, the same precision would have taken about {whole.equivalent_analyses} analyses."
    unit = f"by {result.sampling_unit}" if result.sampling_unit else "each on its own"
    areas = {row.stratum: row.area_ha for row in result.strata if row.area_ha}
    strata = "None. Every core or sample weighs the same."
    if areas and None not in areas:
        strata = f"{len(areas)}, weighted by their areas, which add up to {sum(areas.values()):.10g} ha."
    intervals = f"They are {BASES[result.basis]}."
    if len({row.basis for row in result.rows}) > 1:
        intervals += " Some groups differ, as their rows say."
    filters = f"Only samples with {words.setting(request['where'])}." if request.get("where") else "None."
    if result.filtered_out:
        filters += f" That leaves out {figure(result.filtered_out)}."
    return [
        ("Samples", samples),
        ("Sampling units", f"{figure(whole.sampling_units)}, {unit}."),
        ("Strata", strata),
        ("Intervals", intervals),
        *(
            (f"Random draw {draw.id}", f"Seed {draw.seed}, by {draw.created_by} on {words.moment(draw.created_at)}.")
            for draw in result.draws
        ),
        ("Estimates", _estimates(job, result)),
        ("Filters", filters),
        ("Exclusions", f"{listed(result.excluded)}, each with its reason." if result.excluded else "None."),
        ("Scans", f"{whole.flagged} are flagged and count, and {whole.rejected} were rejected."),
        ("Job", f"{job.id}, on the data set {job.dataset}, by {job.created_by}. Printed by Loamlight {__version__}."),
    ]


def _estimates(job: JobView, result: SurveyResult) -> str:
    if not (scores := result.cross_validation):
        return f"The order's results, from the model {result.served_model}, and the order's own analyses."
    held = f", each {result.grouping.by} held out whole" if result.grouping else ""
    borrowed = f" It borrowed from {words.setting(job.request['borrow'])}." if job.request.get("borrow") else ""
    rmse = f"{figure(scores.rmse)} {result.sample_unit or ''}".strip()
    return (
        f"{words.method(result.method).label}, with a cross-validated RMSE of {rmse} on {figure(scores.n)} samples"
        f"{held}.{borrowed}"
    )


def assumptions(result: SurveyResult) -> list[str]:
    has_areas = any(row.area_ha for row in result.strata)
    found = [
        f"The sampling units are a random sample of {'each stratum' if has_areas else 'the area'}.",
        "The reference method has no bias, and is the same throughout.",
    ]
    if has_areas:
        found.append("The areas are exact. A stratum counts in full if any of its samples do, and else not at all.")
    if result.stock:
        stones = "nothing is taken off for coarse fragments"
        if result.stock.coarse_fragments_kind:
            stones = f"coarse fragments are a share of the {result.stock.coarse_fragments_kind}"
        found.append(f"The bulk density is {DENSITIES[result.stock.bulk_density_kind]}, and {stones}.")
    if result.stock_depth_cm:
        found += [
            "Depths, bulk densities and coarse fragments have no bias. Litter is no part of the stock.",
            "A layer is uniform, so one that the stock ends in counts in proportion.",
            "Every core counts down to its stratum's reference mass of fine earth, and none is extrapolated."
            if is_on_equivalent_mass(result)
            else "The depth is fixed, so a change in bulk density alone changes the stock.",
        ]
    return found


def effort(needs: Effort, result: SurveyResult) -> list[str]:
    def amount(value: float) -> str:
        return f"{figure(value)} {result.unit or ''}".strip()

    units, sentences = "cores" if result.stock_depth_cm else "sampling units", []
    if not result.differences:
        sentences.append("This is for a repeat of the survey at new points.")
    sentences.append(
        f"With {needs.sampling_units} {units} each time and {needs.analyses} analyses in all, four surveys in five"
        f" would detect a change of {amount(needs.detectable_change)}."
    )
    if needs.detectable_change <= needs.change:
        return [*sentences, f"So nothing more is needed for {amount(needs.change)}."]
    ways, doubled = [], "twice the analyses" if needs.analyses else "a first analysis"
    if needs.more_sampling_units is not None:
        ways.append(f"{needs.more_sampling_units:,} more {units} each time, which are only scanned")
    if needs.more_analyses is not None:
        ways.append(f"{needs.more_analyses:,} more analyses of the present samples")
    if needs.more_of_both:
        ways.append(f"{needs.more_of_both[0]:,} more {units} each time with {needs.more_of_both[1]:,} more analyses")
    return [
        *sentences,
        f"To detect {amount(needs.change)} takes {'; or '.join(ways) or 'over a thousand times this effort'}.",
        f"More {units if needs.helps_more == 'sampling_units' else 'analyses'} help more: twice the {units} would"
        f" detect {amount(needs.with_twice_the_units)}, and {doubled} {amount(needs.with_twice_the_analyses)}.",
    ]
