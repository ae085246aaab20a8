"""A survey's result: its means, differences and totals, and the samples, cores and strata that they rest on."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from loamlight.arrays import Floats, Indices
from loamlight.schemas.surveys import (
    CoreStock,
    Difference,
    Effort,
    FixedDepth,
    Interval,
    StockMethod,
    SurveyedSample,
    SurveyResult,
    SurveyRow,
    Total,
    Workings,
)
from loamlight.surveys import sampling_units
from loamlight.surveys.effort import effort_for, repeated
from loamlight.surveys.estimators import Estimation, Figure, Mean, Samples, equivalent_items, estimate
from loamlight.surveys.evidence import Drawn, Evidence, SampleValues, evidence_of
from loamlight.surveys.groups import JOINER, ReportedGroup
from loamlight.surveys.listings import core_stocks_of, known, samples_of, strata_rows_of
from loamlight.surveys.notes import notes_on
from loamlight.surveys.plan import SurveyPlan
from loamlight.surveys.stocks import CO2_PER_CARBON

DECIMALS = 11  # so that no change at all reads as 0, and not as the noise of arithmetic


def summarise(plan: SurveyPlan, found: SampleValues, drawn: Drawn | None = None) -> SurveyResult:
    evidence = evidence_of(plan, found, drawn)
    reported, values, cores = plan.groups.reported, found.values, plan.cores
    valued = [group for group in reported if np.isfinite(values[group.rows]).any()]
    pairs = [(reported[first], reported[second]) for first, second in plan.groups.pairs]
    pairs = [(first, second) for first, second in pairs if first in valued and second in valued]

    def estimated(samples: Samples) -> Estimation:
        means = [_mean(plan, evidence, group, samples.factors) for group in valued]
        return estimate(samples, means, [(valued.index(first), valued.index(second)) for first, second in pairs])

    main, beside = estimated(evidence.samples), None
    if cores and cores.reference_masses is not None:
        beside = estimated(replace(evidence.samples, factors=cores.fixed_depth_masses * cores.mass_fraction))
    samples = samples_of(plan, evidence, found, main.model_corrections, drawn)
    core_stocks = core_stocks_of(plan, evidence.samples)
    writer = _Writer(plan, evidence, samples, core_stocks, -np.inf if found.can_be_negative else 0)

    rows = {group: writer.empty_row(group) for group in reported}
    for place, group in enumerate(valued):
        rows[group] = writer.row(group, main.means[place], beside.means[place] if beside else None)
    differences = [
        writer.difference(*pair, main.differences[place], beside.differences[place] if beside else None)
        for place, pair in enumerate(pairs)
    ]
    whole = rows[reported[-1]]
    compared = [rows[group] for group in pairs[0]] if pairs else [whole, whole]
    result = SurveyResult(
        unit="t/ha" if cores else plan.unit,
        sample_unit=plan.unit,
        level=plan.design.level,
        by=JOINER.join(plan.groups.finest.columns) or None,
        stock_depth_cm=plan.design.stock.depth_cm if plan.design.stock else None,
        basis=whole.basis,
        sampling_unit=whole.sampling_unit,
        rows=list(rows.values()),
        differences=differences,
        cores=core_stocks,
        samples=samples,
        coordinates=plan.places.kind,
        method=found.method,
        cross_validation=found.cross_validation,
        grouping=found.grouping,
        notes=[],
        campaigns=plan.groups.campaigns.names if len(plan.groups.campaigns.labels) > 1 else [],
        strata=strata_rows_of(plan, evidence.samples),
        stock=_stock_method(plan),
        effort=_effort(plan, main.differences[0] if pairs else repeated(main.means[-1]), compared),
    )
    result.notes = [*notes_on(plan, result), *found.notes]
    return result


def _is_whole_strata(plan: SurveyPlan, rows: Indices) -> bool:
    parts = plan.stratum_times
    return plan.areas is not None and np.count_nonzero(np.isin(parts, parts[rows])) == len(rows)


def _mean(plan: SurveyPlan, evidence: Evidence, group: ReportedGroup, factors: Floats) -> Mean:
    rows = group.rows
    strata = plan.strata.numbers if _is_whole_strata(plan, rows) else None
    return Mean(rows[factors[rows] > 0], evidence.levels[group.division].units, strata)


@dataclass(frozen=True, eq=False)
class _Writer:
    """Turns estimated figures into the result's rows and differences."""

    plan: SurveyPlan
    evidence: Evidence
    samples: list[SurveyedSample]
    cores: list[CoreStock]
    lowest: float

    def empty_row(self, group: ReportedGroup) -> SurveyRow:
        counts = Counter(self.samples[row].status for row in group.rows if self.samples[row].counted)
        return SurveyRow(
            group=group.name,
            labels=group.labels,
            scanned=counts.total(),
            analysed=counts["analysed"],
            flagged=counts["review"],
            rejected=counts["rejected"],
            sampling_unit=self.evidence.levels[group.division].column,
            sampling_units=len(self._units(group)),
        )

    def row(self, group: ReportedGroup, figure: Figure, fixed_depth: Figure | None) -> SurveyRow:
        row, items = self.empty_row(group), sampling_units.count(self.plan.items[group.rows])
        mean, fields = self._fields(figure, fixed_depth, self._land(group), self.lowest)
        worth = round(equivalent_items(figure, items, self.plan.design.level) * row.scanned / items)
        fields |= {"mean": mean, "equivalent_analyses": worth, "litter": self._litter(group)}
        return SurveyRow(**dict(row) | fields)

    def difference(
        self, first: ReportedGroup, second: ReportedGroup, figure: Figure, fixed_depth: Figure | None
    ) -> Difference:
        land = self._land(first) if self._land(first) == self._land(second) else []
        difference, fields = self._fields(figure, fixed_depth, land, -np.inf)
        return Difference(
            first=first.name or "",
            second=second.name or "",
            difference=difference,
            pairs=len(np.intersect1d(self._units(first), self._units(second))),
            detectable_change=figure.area.detectable(self.plan.design.level) if figure.area else None,
            **fields,
        )

    def _fields(
        self, figure: Figure, fixed_depth: Figure | None, land: list[int], lowest: float
    ) -> tuple[float, dict[str, Any]]:
        """The figure's value, and the fields that rows and differences share."""
        interval, reach = self._interval(figure, lowest), figure.scanned.half_width(self.plan.design.level)
        fields = interval.model_dump(exclude={"value"}) | {
            "scanned_lower": max(figure.value - reach, lowest),
            "scanned_upper": interval.value + reach,
            "basis": figure.basis,
            "workings": _workings(figure, interval.value),
        }
        if fixed_depth:
            beside = self._interval(fixed_depth, lowest)
            fields["fixed_depth"] = FixedDepth(**dict(beside), workings=_workings(fixed_depth, beside.value))
        if land and self.plan.cores and self.plan.areas is not None:
            area = float(self.plan.areas[land].sum())
            in_co2 = self._interval(figure, lowest, area * CO2_PER_CARBON) if self.plan.cores.is_carbon else None
            fields["total"] = Total(area_ha=area, tonnes=self._interval(figure, lowest, area), tonnes_co2=in_co2)
        return interval.value, fields

    def _interval(self, figure: Figure, lowest: float, times: float = 1) -> Interval:
        value = max(round(figure.value, DECIMALS), lowest)
        if not figure.area:
            return Interval(value=times * value, lower=None, upper=None, relative_uncertainty=None)
        reach = round(figure.area.half_width(self.plan.design.level), DECIMALS)
        return Interval(
            value=times * value,
            lower=times * max(round(figure.value, DECIMALS) - reach, lowest),
            upper=times * (value + reach),
            relative_uncertainty=reach / abs(value) if value else None,
        )

    def _units(self, group: ReportedGroup) -> Indices:
        mean = _mean(self.plan, self.evidence, group, self.evidence.samples.factors)
        return np.unique(mean.units[mean.rows[np.isfinite(self.evidence.samples.values[mean.rows])]])

    def _land(self, group: ReportedGroup) -> list[int]:
        """The strata that the group is the whole of, at one time; or none."""
        rows = group.rows
        is_one_time = sampling_units.count(self.plan.groups.campaigns.numbers[rows]) == 1
        has_area = is_one_time and _is_whole_strata(self.plan, rows)
        return np.unique(self.plan.strata.numbers[rows]).tolist() if has_area else []

    def _litter(self, group: ReportedGroup) -> float | None:
        if not self.plan.is_litter[group.rows].any():
            return None
        cores = [self.cores[number] for number in np.unique(self.plan.items[group.rows])]
        stocks = np.array([core.litter for core in cores], float)
        return known(np.average(stocks, weights=[core.weight for core in cores]))


def _workings(figure: Figure, value: float) -> Workings:
    return Workings(
        basis=figure.basis,
        uncorrected=figure.uncorrected,
        correction=round(value - figure.uncorrected, DECIMALS - 1) or 0,  # and not -0
        scanned_variance=figure.scanned.value,
        sampling_variance=max(figure.sampling.value - figure.smoothing, 0) if figure.sampling else None,
        smoothing_variance=figure.smoothing if figure.sampling else None,
        degrees_of_freedom=known(figure.area.freedom) if figure.area else None,
    )


def _effort(plan: SurveyPlan, difference: Figure, rows: list[SurveyRow]) -> Effort | None:
    if not (change := plan.design.change_to_detect):
        return None
    units = round(sum(row.sampling_units for row in rows) / 2)
    analyses, samples = sum(row.analysed for row in rows), sum(row.scanned for row in rows)
    return effort_for(change, difference, units, analyses, samples, plan.design.level)


def _stock_method(plan: SurveyPlan) -> StockMethod | None:
    if not plan.cores:
        return None
    return StockMethod(
        comparison="fixed_depth" if plan.cores.reference_masses is None else "equivalent_mass",
        bulk_density_kind=plan.cores.layers.density_kind,
        coarse_fragments_kind=plan.cores.layers.fragments_kind,
        mass_fraction=plan.cores.mass_fraction,
    )
