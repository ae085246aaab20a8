"""What is settled before any fit: which samples are left out, and which must stay together."""

from dataclasses import dataclass, replace

from loamlight.calibration.groups import numbered, plain
from loamlight.calibration.outliers import robpca
from loamlight.calibration.pools import FEWEST_LABELS, Pools
from loamlight.calibration.training import group_search
from loamlight.calibration.training.foreign import foreign_scans, rejected_by
from loamlight.calibration.training.validation import Validation
from loamlight.errors import Message, listed
from loamlight.regressors.folds import sampled_rows
from loamlight.schemas.assessment import Grouping, GroupsChosen
from loamlight.spectra import Spectra
from loamlight.spectra.cleaning import cleaning

MOST_TYPICAL = 2000  # unlabeled scans
FOREIGN_SCANS = (
    "These scans are plainly not the material or quantity of the others, and were left out: {}. Scan them again, or"
    " use `keep_strays=true` if they belong."
)
SAME_SITES = Message(
    "No groups were kept apart, so this error holds only for more samples from the same sites. To measure it on new"
    " ones, add a column that names each sample's profile, field or site.",
    "same_sites",
)
NO_GROUPS_FOUND = Message(
    "No metadata column or id prefix groups the errors, so this error holds only for more samples from the same sites."
    " If the samples come in profiles, fields or farms, add a column that names them, or give its name as `group_by`.",
    "no_groups_found",
)
TOO_FEW_GROUPS = (
    "The errors differ by {} too, which has too few groups to validate by. They may be larger in a new one."
)
UNGROUPED = "{} samples have no {}, so each was taken for a group of its own. If they share one, the error is too low."
GROUPS_LOST = "The version before was validated by {}, of which these samples have too few groups."


def typical_scans(pools: Pools) -> Spectra:
    """The scans that show what the material is like: the labeled ones, and if those are few the unlabeled too."""
    if len(pools.labeled) >= FEWEST_LABELS:
        return pools.labeled
    return Spectra.stack([pools.labeled, pools.unlabeled[sampled_rows(len(pools.unlabeled), MOST_TYPICAL)]])


def without_foreign_scans(pools: Pools, validation: Validation | None = None) -> tuple[Pools, list[str], list[Message]]:
    """The pools without scans of another material, the ids of the labeled ones among those, and notes.

    Samples that the validation names are never dropped.
    """
    scans = typical_scans(pools)
    is_foreign = foreign_scans(scans)
    unlabeled = rejected_by(scans[~is_foreign], pools.unlabeled)
    labeled = is_foreign[: len(pools.labeled)] & (~validation.names(pools.labels) if validation else True)
    ids = list(pools.labels[labeled].ids)
    named = [*ids, *pools.unlabeled[unlabeled].ids]
    kept = pools.only(~labeled) if ids else pools
    notes = [Message(FOREIGN_SCANS.format(listed(named)), "foreign_scans", sample_ids=named)] if named else []
    return replace(kept, unlabeled=pools.unlabeled[~unlabeled]), ids, notes


def without_outliers(pools: Pools, validation: Validation) -> tuple[Pools, list[str]]:
    if len(pools.labels) < FEWEST_LABELS:
        return pools, []
    outliers = robpca(cleaning(pools.labeled).apply(pools.labeled).values).outliers & ~validation.names(pools.labels)
    return pools.only(~outliers), list(pools.labels[outliers].ids)


@dataclass(frozen=True, eq=False)
class Grouped:
    pools: Pools  # whose labels carry the groups
    grouping: Grouping | None
    finer: str | None  # a column whose groups lie within those, and matter too
    notes: list[str]


def grouped(pools: Pools, validation: Validation, former: str | None = None) -> Grouped:
    """Group the samples as asked, else as the `former` version did, else by the coarsest column that matters."""
    labels = validation.with_groups(pools.labels)
    if len(labels) < FEWEST_LABELS:  # too few to show groups, or to validate by them
        groups = labels.groups or labels.column(former)
        return Grouped(replace(pools, labels=replace(labels, groups=groups)), None, None, [])
    if validation.group_by is False:
        return Grouped(replace(pools, labels=labels), None, None, [SAME_SITES])
    found = group_search.levels_of(pools.labeled, labels)
    notes: list[str] = [Message(TOO_FEW_GROUPS.format(name), "too_few_groups") for name in found.too_few[:1]]

    chosen: GroupsChosen
    if labels.groups is not None:
        name, chosen = plain(validation.group_by or "group"), "given"
    elif former and group_search.has_enough(numbered(labels.column(former))):
        name, chosen = former, "inherited"
    elif found.levels:
        name, chosen = found.levels[-1], "measured"
    else:
        lost = [Message(GROUPS_LOST.format(former), "groups_lost")] if former else []
        return Grouped(pools, None, None, [*lost, *(notes or [NO_GROUPS_FOUND])])

    groups = labels.groups or labels.column(name)
    count, blanks = int(numbered(groups).max()) + 1, groups.count("")
    finer = [level for level in found.levels if numbered(labels.column(level)).max() >= count]
    # Exactly the samples that were named are held out, so they part from the rest of their groups, and stay together.
    is_named = validation.names(labels)
    groups = [f"held out: {group}" if group and is_named[row] else group for row, group in enumerate(groups)]
    grouping = Grouping(by=name, groups=count, chosen=chosen)
    if found.too_few[:1] == [name]:  # it is validated by that column all the same
        notes = []
    notes += [Message(UNGROUPED.format(blanks, name), "ungrouped")] if blanks > 1 else []
    return Grouped(replace(pools, labels=replace(labels, groups=groups)), grouping, finer[-1] if finer else None, notes)


def for_study(pools: Pools, validation: Validation, *, keep_strays: bool) -> Grouped:
    """Screen and group samples as training does, but group a paper's own split only when that is asked for."""
    pools, _, notes = (pools, [], []) if keep_strays else without_foreign_scans(pools, validation)
    if validation.is_published and validation.group_by is None and pools.labels.groups is None:
        validation = validation.model_copy(update={"group_by": False})
    found = grouped(pools, validation)
    return replace(found, notes=[*notes, *found.notes])
