"""The samples, cores and strata of a survey's result, from which a reader can rebuild its figures."""

from math import isfinite

import numpy as np

from loamlight.arrays import Floats, rows_by
from loamlight.schemas.flags import status_of
from loamlight.schemas.surveys import CoreStock, LayerStock, StratumRow, SurveyedSample
from loamlight.surveys.estimators import NOT_DRAWN, Samples
from loamlight.surveys.evidence import Drawn, Evidence, SampleValues
from loamlight.surveys.plan import SurveyPlan
from loamlight.surveys.sampling_units import count


def known(number: float) -> float | None:
    return float(number) if isfinite(number) else None


def samples_of(
    plan: SurveyPlan, evidence: Evidence, found: SampleValues, corrections: Floats, drawn: Drawn | None
) -> list[SurveyedSample]:
    samples, groups, counted, layers = evidence.samples, plan.groups.finest, plan.counted, _layers(plan, found.values)
    labels = [*(group.labels for group in groups.groups()), {}]
    units = {level.column: level.units for level in evidence.levels.values() if level.column}
    draw_names = dict(enumerate(drawn.by_stratum() if drawn else ()))
    draw_strata = np.full(len(plan.ids), NOT_DRAWN) if samples.draw_strata is None else samples.draw_strata
    return [
        SurveyedSample(
            sample_id=name,
            group=groups.name_of(row),
            value=known(found.values[row]),
            status="analysed" if samples.analysed[row] else status_of(found.flags[row]),
            flags=found.flags[row],
            x=known(plan.places.points[row, 0]),
            y=known(plan.places.points[row, 1]),
            counted=bool(counted[row]),
            labels=labels[groups.numbers[row]],
            stratum=plan.strata.name_of(row),
            weight=samples.item_weights[row],
            sampling_units={column: int(numbers[row]) + 1 for column, numbers in units.items()},
            held_out_estimate=known(plan.values[row] - samples.errors.residuals[row]),
            model_correction=corrections[row],
            draw_stratum=draw_names.get(draw_strata[row]),
            layer=layers[row] if layers else None,
        )
        for row, name in enumerate(plan.ids)
    ]


def _layers(plan: SurveyPlan, values: Floats) -> list[LayerStock]:
    if not (cores := plan.cores):
        return []
    layers, masses = cores.layers, cores.layers.masses
    return [
        LayerStock(
            core=plan.table[cores.column][row],
            core_number=cores.numbers[row] + 1,
            top_cm=layers.top[row],
            bottom_cm=layers.bottom[row],
            bulk_density=known(layers.density[row]),
            coarse_fragments=known(layers.coarse[row]),
            mass=known(masses[row]),
            counted_mass=cores.counted_masses[row],
            fixed_depth_mass=cores.fixed_depth_masses[row],
            doubt=doubt,
        )
        for row, doubt in enumerate(cores.doubts(values))
    ]


def core_stocks_of(plan: SurveyPlan, samples: Samples) -> list[CoreStock]:
    """Each core's stock, by number. Litter counts only where it was analysed, since no soil's model knows it."""
    if not (cores := plan.cores):
        return []
    shares = np.nan_to_num(samples.values) * cores.mass_fraction  # only a layer that does not count can lack a value
    litter = np.where(plan.is_litter, plan.values * cores.mass_fraction * cores.layers.masses, 0)
    has_litter = plan.is_litter.any()
    return [
        CoreStock(
            core=plan.table[cores.column][rows[0]],
            group=plan.groups.finest.name_of(rows[0]),
            layers=int(np.count_nonzero(cores.counted_masses[rows])),
            stock=shares[rows] @ cores.counted_masses[rows],
            stratum=plan.strata.name_of(rows[0]),
            weight=samples.item_weights[rows[0]],
            fixed_depth_stock=shares[rows] @ cores.fixed_depth_masses[rows],
            litter=known(litter[rows].sum()) if has_litter else None,
        )
        for rows in rows_by(cores.numbers.tolist()).values()
    ]


def strata_rows_of(plan: SurveyPlan, samples: Samples) -> list[StratumRow]:
    cores, campaigns = plan.cores, plan.groups.campaigns
    references = cores.reference_masses if cores else None
    if plan.areas is None and references is None:
        return []
    valued, found = np.flatnonzero(np.isfinite(samples.values)), []
    parts = rows_by(list(zip(plan.strata.numbers[valued].tolist(), campaigns.numbers[valued].tolist(), strict=True)))
    for (stratum, _), places in sorted(parts.items()):
        rows = valued[places]
        shares = samples.values[rows] / (items := count(samples.items[rows]))
        found.append(
            StratumRow(
                stratum=plan.strata.name_of(rows[0]),
                campaign=campaigns.name_of(rows[0]),
                area_ha=None if plan.areas is None else plan.areas[stratum],
                count=items,
                mean=shares @ samples.factors[rows],
                fixed_depth_mean=shares @ cores.fixed_depth_masses[rows] * cores.mass_fraction if cores else None,
                reference_mass=None if references is None else references[stratum],
            )
        )
    return found
