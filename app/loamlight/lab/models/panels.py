"""Panels: named series of versions, each of which names one version of several models."""

import re
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import func, select

from loamlight.errors import InputError, NotFoundError, listed
from loamlight.lab.models import versions
from loamlight.lab.models.loading import current
from loamlight.schemas.base import Page
from loamlight.schemas.jobs import UNFINISHED
from loamlight.schemas.panels import Composition, PanelVersionView, PanelView
from loamlight.schemas.version_records import Summary
from loamlight.store.database import Transaction
from loamlight.store.queries import Window, by_name, each, paged
from loamlight.store.tables import AuditEntry, Job, Model, ModelVersion, Panel, PanelVersion


def find_version(db: Transaction, name: str, number: int | None = None) -> tuple[Panel, PanelVersion]:
    """Find a panel and one of its versions, by default the one that is served."""
    panel = by_name(db, Panel, name, "panel", "train it")
    if version := db.scalar(select(PanelVersion).filter_by(panel_id=panel.id, number=number or panel.served_version)):
        return panel, version
    raise NotFoundError(f"The panel {name!r} has no version {number}; its latest is {_latest(db, panel)}.")


def model_names(panel: str, properties: Sequence[str]) -> dict[str, str]:
    """The name of each property's model."""
    names = {name: "-".join([panel, *re.findall(r"\w+", name)])[:100].rstrip(" .") for name in properties}
    if len(set(names.values())) < len(names):
        raise InputError("Some of these properties would give their models the same name; use a shorter panel name.")
    return names


def page(db: Transaction, window: Window) -> Page[PanelView]:
    return paged(db, select(Panel).order_by(Panel.name), window, each(lambda panel: describe(db, panel)))


def describe(db: Transaction, panel: Panel) -> PanelView:
    def view(version: PanelVersion) -> PanelVersionView:
        members = [versions.view(*versions.find_version(db, *member)) for member in version.members.items()]
        is_served = version.number == panel.served_version
        return PanelVersionView.of(version, version=version.number, served=is_served, members=members)

    rows = db.scalars(select(PanelVersion).filter_by(panel_id=panel.id).order_by(PanelVersion.number))
    return PanelView.of(panel, versions=[view(row) for row in rows])


def save(db: Transaction, name: str, members: Mapping[str, int], compositions: Sequence[Composition]) -> PanelVersion:
    """Add a version of the panel, made of these versions of its models."""
    db.lock(f"panel {name}")
    # A model of the same name may have appeared while the panel was being trained.
    _refuse_taken({model for model, number in members.items() if number > 1} - _models_of(db, name))
    panel = db.scalar(select(Panel).where(Panel.name == name)) or Panel(name=name, served_version=1)
    db.add(panel)
    db.flush()
    version = PanelVersion(
        panel_id=panel.id,
        number=_latest(db, panel) + 1,
        created_by=db.actor,
        members=dict(members),
        wholes=[composition.model_dump() for composition in compositions],
    )
    db.add(version)
    db.audit("panel.train", f"panel:{name}", version=version.number, members=version.members)
    return version


def check_names(db: Transaction, name: str, models: Iterable[str]) -> None:
    """Refuse a panel that would take over a stand-alone model, or one that a job is about to make."""
    wanted = set(models) - _models_of(db, name)
    existing = db.scalars(select(Model.name).where(Model.name.in_(wanted))).all()
    requests = db.scalars(select(Job.request).where(Job.kind == "train", Job.status.in_(UNFINISHED)))
    _refuse_taken(wanted & {*existing, *(request.get("model") for request in requests)})


def members_to_serve(db: Transaction, version: PanelVersion) -> dict[str, int]:
    """Choose each model's version: the one that the panel trained, or the adjustment of it that was served last."""
    return {model: _last_served(db, model, number) for model, number in sorted(version.members.items())}


def promote(db: Transaction, name: str, number: int) -> PanelView:
    db.lock(f"panel {name}")
    panel, version = find_version(db, name, number)
    for member in members_to_serve(db, version).items():
        versions.promote(db, *member)
    db.audit("panel.promote", f"panel:{name}", before=panel.served_version, after=number)
    panel.served_version = number
    return describe(db, panel)


def _models_of(db: Transaction, name: str) -> set[str]:
    return set().union(*db.scalars(select(PanelVersion.members).join(Panel).where(Panel.name == name)))


def _refuse_taken(taken: set[str]) -> None:
    if taken:
        raise InputError(
            f"The panel's models would be named like {listed(sorted(taken))}, which exists or is being trained; choose"
            " another panel name."
        )


def _last_served(db: Transaction, model: str, trained: int) -> int:
    query = select(ModelVersion.number, ModelVersion.sha256, ModelVersion.summary).join(Model)
    first, *later = db.execute(query.where(Model.name == model, ModelVersion.number >= trained).order_by("number"))
    family = {trained: first.sha256}
    for row in later:
        if (origin := Summary.model_validate(current(row.summary)).derived_from) and origin.sha256 in family.values():
            family[row.number] = row.sha256
    promotions = select(AuditEntry.detail).filter_by(subject=f"model:{model}", action="model.promote")
    served = (detail["after"] for detail in db.scalars(promotions.order_by(AuditEntry.id.desc())))
    return next((number for number in served if number in family), trained) if len(family) > 1 else trained


def _latest(db: Transaction, panel: Panel) -> int:
    return db.scalar(select(func.max(PanelVersion.number)).filter_by(panel_id=panel.id)) or 0
