"""Rebuilds a survey's figures from its workbook alone, as the first sheet describes, without Loamlight."""

import io
from collections import defaultdict
from math import sqrt
from statistics import fmean

from python_calamine import CalamineWorkbook
from scipy import stats


def sheets_in(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    tables = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}
    return {
        name: [{column: cell for column, cell in zip(header, row, strict=True) if cell != ""} for row in rows]
        for name, (header, *rows) in tables.items()
    }


def grouped(rows, key):
    found = defaultdict(list)
    for row in rows:
        found[key(row)].append(row)
    return found


class Verifier:
    def __init__(self, content):
        self.sheets = sheets_in(content)
        self.about = {row["Topic"]: row.get("Text") for row in self.sheets["Read me"]}
        self.samples = [row for row in self.sheets.get("Layers") or self.sheets["Samples"] if "Value" in row]
        self.strata = {row.get("Stratum"): row for row in self.sheets.get("Strata", [])}
        self.campaigns = {row["Campaign"] for row in self.sheets.get("Strata", []) if "Campaign" in row}
        for core in grouped(self.samples, self.item).values():
            self.weigh_layers(core)
        for part in grouped(self.samples, self.part).values():
            area = self.strata.get(part[0].get("Stratum"), {}).get("Area (ha)")
            for row in part:
                row["hectares"] = area / len({*map(self.item, part)}) if area else 1

    def item(self, row):
        return row.get("Core number") or row["Sample"]

    def part(self, row):
        times = [cell for column, cell in row.items() if column.startswith("Group: ") and cell in self.campaigns]
        return row.get("Stratum"), *times

    def weigh_layers(self, core):
        left = self.strata.get(core[0].get("Stratum"), {}).get("Reference mass (t/ha)", 0)
        for row in sorted(core, key=lambda row: row.get("Top (cm)", 0)):
            row["concentration"], row["fixed depth"], row["equivalent mass"] = 1, 0, 0
            if row.get("Top (cm)", -1) >= 0:
                per_cm = 100 * row["Bulk density (g/cm3)"] * (1 - row["Coarse fragments"])
                above = max(min(row["Bottom (cm)"], self.about["Depth (cm)"]) - row["Top (cm)"], 0)
                counted = min(per_cm * (row["Bottom (cm)"] - row["Top (cm)"]), left)
                left = round(left - counted, 6)
                row["fixed depth"] = per_cm * above * self.about["Mass fraction"]
                row["equivalent mass"] = max(counted, 0) * self.about["Mass fraction"]

    def line(self, sheet, **cells):
        wanted = {column.replace("_", " "): cell for column, cell in cells.items()}
        (found,) = (row for row in self.sheets[sheet] if all(row.get(name) == cell for name, cell in wanted.items()))
        return found

    def mean(self, group, measure):
        """The corrected mean, and each sampling unit's scaled deviation."""
        line = self.line("Means", Group=group, Measure=measure)
        labels = {column: cell for column, cell in line.items() if column.startswith("Group: ")}
        members = [row for row in self.samples if labels.items() <= row.items()]
        rows = [row for row in members if row[measure] > 0]
        items = grouped(rows, self.item)
        hectares = sum(item[0]["hectares"] for item in items.values())

        def w(row):
            return row["hectares"] / hectares * row[measure]

        mean = sum(w(row) * row["Value"] for row in rows)
        if self.line("Corrections", Group=group, Less_the_group=None, Measure=measure)["Basis"] == "model":
            mean += sum(w(row) * row["Model correction"] for row in rows)
        else:
            for part in grouped(rows, lambda row: row.get("Draw stratum")).values():
                if rest := sum(row["Status"] != "analysed" for row in part):
                    mean += rest * fmean(
                        w(row) * (row["Value"] - row["Held-out estimate"]) for row in part if "Residual" in row
                    )

        is_whole = sum(self.part(row) in {*map(self.part, members)} for row in self.samples) == len(members)
        deviations, column = {}, f"Sampling unit: {line.get('Sampling unit')}"
        for stratum, part in grouped(items.values(), lambda item: item[0].get("Stratum") if is_whole else None).items():
            shares = [item[0]["hectares"] / hectares for item in part]
            terms = [sum(w(row) * row["Value"] for row in item) for item in part]
            totals = defaultdict(float)
            for item, share, term in zip(part, shares, terms, strict=True):
                unit = item[0].get("Stratum"), item[0].get(column, self.item(item[0]))
                totals[unit] += term - share * sum(terms) / sum(shares)
            deviations |= {
                (stratum, unit): total * sqrt(len(totals) / (len(totals) - 1)) for unit, total in totals.items()
            }
        return mean, deviations

    def figure(self, group, measure, less=None):
        """A mean or a difference, with its bounds."""
        value, deviations = self.mean(group, measure)
        if less:
            before, earlier = self.mean(less, measure)
            value -= before
            deviations = {unit: deviations.get(unit, 0) - earlier.get(unit, 0) for unit in {*deviations, *earlier}}
        given = self.line("Corrections", Group=group, Less_the_group=less, Measure=measure)
        variance = sum(deviation**2 for deviation in deviations.values())
        variance += given["Variance from using estimates"] + given["Variance that estimates smooth away"]
        reach = stats.t.ppf((1 + self.about["Level"]) / 2, given["Degrees of freedom"]) * sqrt(variance)
        return value, value - reach, value + reach

    def area(self):
        return sum(row["Area (ha)"] for row in self.strata.values())
