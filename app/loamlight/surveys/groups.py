"""The groups that a survey reports on, which of them are campaigns, and the pairs that it compares."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from natsort import natsorted

from loamlight.arrays import Indices, rows_by
from loamlight.calibration.groups import plain
from loamlight.errors import InputError, TooLargeError, listed
from loamlight.readers.tables.headers import says
from loamlight.schemas.surveys import SurveyDesign
from loamlight.surveys.metadata import Table, column_named, varying_columns

MOST_GROUPS = 500
JOINER = " / "

CAMPAIGN = re.compile(r"(.* )?(year|campaign|jahr|kampagne|année|año|ano)( (no|nr|number|id|name))?")
TIME = re.compile(
    r"(.* )?((date|datum|season|round|period|phase|visit|time ?(point)?)( \w+)?|(sampling|survey)( (no|nr|number|id))?)"
)
PLACE = re.compile(r"(field|farm|paddock|parcel|site|plot|zone|region|country|stratum|strata|schlag)( \w+)?")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_BASELINE = re.compile(r"baseline|before|pre|initial|start|t0")
_MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {name[:end]: number for number, name in enumerate(_MONTHS.split(), 1) for end in (3, None)}
_MONTH_OF |= {"spring": 4, "summer": 7, "autumn": 10, "fall": 10}


@dataclass(frozen=True, eq=False)
class Division:
    """The samples, divided by some columns."""

    columns: tuple[str, ...]
    labels: list[tuple[str, ...]]  # each group's cells, as they were first spelled
    numbers: Indices  # each sample's place in `labels`; one past the end if it lacks a cell

    @classmethod
    def of(cls, table: Table, columns: Sequence[str], count: int) -> "Division":
        """Groups are in natural order, but earlier times come first."""
        rows = rows_by([tuple(plain(table[column][row]) for column in columns) for row in range(count)])
        keys = natsorted((key for key in rows if key and all(key)), key=lambda key: [*map(_in_time, key)])
        if len(keys) > MOST_GROUPS:
            raise TooLargeError(
                f"A survey takes at most {MOST_GROUPS} groups, not {len(keys)}; choose some with `where`."
            )
        numbers = np.full(count, len(keys))
        for number, key in enumerate(keys):
            numbers[rows[key]] = number
        spellings = [{plain(cell): cell for cell in reversed(table[column])} for column in columns]
        labels = [tuple(spelled[cell] for spelled, cell in zip(spellings, key, strict=True)) for key in keys]
        return cls(tuple(columns), labels, numbers)

    @property
    def names(self) -> list[str]:
        return [JOINER.join(cells) for cells in self.labels]

    def name_of(self, row: int) -> str | None:
        return JOINER.join(self.labels[self.numbers[row]]) if self.numbers[row] < len(self.labels) else None

    def groups(self) -> list["ReportedGroup"]:
        labels = [dict(zip(self.columns, cells, strict=True)) for cells in self.labels]
        return [ReportedGroup(name, labels[number], self, number) for number, name in enumerate(self.names)]


@dataclass(frozen=True, eq=False)
class ReportedGroup:
    name: str | None  # None for the whole
    labels: dict[str, str]
    division: Division
    number: int

    @property
    def rows(self) -> Indices:
        return np.flatnonzero(self.division.numbers == self.number)


@dataclass(frozen=True, eq=False)
class Groups:
    finest: Division
    campaigns: Division  # without columns if there is one campaign
    reported: list[ReportedGroup]  # the whole is last
    pairs: list[tuple[int, int]]  # places in `reported`
    mixed: list[str]  # columns that seem to tell campaigns apart, though the request names none

    @property
    def compares_soils(self) -> bool:
        """Whether the same land is compared at two times or under two treatments, as two fields are not."""
        are_places = all(says(PLACE, column) for column in self.finest.columns)
        return len(self.campaigns.labels) > 1 or (bool(self.pairs) and not are_places)

    @property
    def unrepeated(self) -> list[str]:
        """The values of the other column, such as fields, that some campaign lacks."""
        if not self.campaigns.columns or not self.finest.columns[1:]:
            return []
        other = 1 - self.finest.columns.index(self.campaigns.columns[0])
        counts = Counter(cells[other] for cells in self.finest.labels)
        return [name for name, count in counts.items() if count < len(self.campaigns.labels)]


def groups_of(design: SurveyDesign, table: Table, count: int) -> Groups:
    """Find the groups and pairs to report. With two columns, the campaigns or the first column's count too."""
    asked = [design.by] if isinstance(design.by, str) else design.by or []
    columns = list(dict.fromkeys(column_named(table, name) for name in (*asked, design.campaign) if name))
    if len(columns) > 2:
        raise InputError("A survey is grouped by two columns at most; make `campaign` one of those in `by`.")
    if design.campaign is None:
        campaign = [column for column in columns if tells_time(column, table[column])][:1]
    else:
        campaign = [column_named(table, design.campaign)] if design.campaign else []
    mixed = varying_columns(table, CAMPAIGN) if design.campaign is None and not campaign else []
    if mixed and design.stock:
        raise InputError(
            f"The cores are of more than one {mixed[0]}, and a stock is of one time. To compare them, name that column"
            " in `by`. If they are one campaign, run it with `campaign=false`."
        )
    finest, campaigns, whole = (Division.of(table, chosen, count) for chosen in (columns, campaign, []))
    coarser = (campaigns if campaign else Division.of(table, columns[:1], count)).groups() if columns[1:] else []
    reported = [*coarser, *finest.groups(), ReportedGroup(None, {}, whole, 0)]
    if design.differences is not None:
        pairs = _named_pairs(reported[:-1], design.differences)
    elif campaign:
        pairs = _pairs_in_time(reported[:-1], campaign[0])
    else:
        pairs = [(0, 1)] if len(coarser or finest.labels) == 2 else []
    return Groups(finest, campaigns, reported, pairs, mixed)


def tells_time(header: str, cells: Sequence[str]) -> bool:
    """Whether a column says when its samples were taken."""
    values = {plain(cell) for cell in cells} - {""}
    if says(CAMPAIGN, header) or says(TIME, header) or any(map(_BASELINE.fullmatch, values)):
        return True
    return bool(values) and not says(PLACE, header) and all(map(_YEAR.search, values))


def _in_time(cell: str) -> tuple[bool, str, int, str]:
    year, dotted = _YEAR.search(cell), re.fullmatch(r"\d\d?\.(\d\d?)\.\d{4}", cell)
    month = int(dotted[1]) if dotted else _MONTH_OF.get(re.sub(r"[\W\d]", "", cell), 0)
    return not _BASELINE.fullmatch(re.split(r"[\W_]", cell)[0]), year[0] if year else "", month, cell


def _pairs_in_time(groups: Sequence[ReportedGroup], campaign: str) -> list[tuple[int, int]]:
    """Pair the first campaign with the last, overall and in each place; then each campaign with the next."""
    places = [tuple(cell for column, cell in group.labels.items() if column != campaign) for group in groups]
    series = rows_by(places)
    overall = [(rows[0], rows[-1]) for rows in series.values() if len(rows) > 1]
    return list(dict.fromkeys([*overall, *pairwise(series.get((), []))]))


def _named_pairs(groups: Sequence[ReportedGroup], differences: Sequence[Sequence[str]]) -> list[tuple[int, int]]:
    if differences and not groups:
        raise InputError("A difference is between two groups; name their column in `by`.")
    numbers = {plain(group.name): number for number, group in enumerate(groups)}
    if unknown := [name for pair in differences for name in pair if plain(name) not in numbers]:
        by, names = JOINER.join(groups[-1].labels), [group.name for group in groups]
        raise InputError(f"No sample's {by} is {listed(unknown)}; there are: {listed(names)}.")
    pairs = [(numbers[plain(first)], numbers[plain(second)]) for first, second in differences]
    if any(len(np.intersect1d(groups[first].rows, groups[second].rows)) for first, second in pairs):
        raise InputError("Each difference needs the names of two different groups that share no sample.")
    return pairs
