"""Panels: named series of versions, each of which names one version of several models."""

import re
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import func, select

from loamlight.errors import InputError, NotFoundError, listed
from loamlight.lab.models import versions
from loamlight.schemas.base import Page
from loamlight.schemas.panels import PanelVersionView, PanelView, Whole
from loamlight.store.database import Transaction
from loamlight.store.queries import Window, each, paged
from loamlight.store.tables import Model, Panel, PanelVersion


def find_version(db: Transaction, name: str, number: int | None = None) -> tuple[Panel, PanelVersion]:
    """By default the version that is served."""
    if (panel := db.scalar(select(Panel).where(Panel.name == name))) is None:
        names = db.scalars(select(Panel.name).order_by(Panel.name))
        raise NotFoundError(f"There is no panel {name!r}; train it, or use one of these: {listed(names)}.")
    if version := db.scalar(select(PanelVersion).filter_by(panel_id=panel.id, number=number or panel.served_version)):
        return panel, version
    raise NotFoundError(f"The panel {name!r} has no version {number}; its latest is {_latest(db, panel)}.")


def model_names(panel: str, properties: Sequence[str]) -> dict[str, str]:
    """By property."""
    names = {own: "-".join([panel, *re.findall(r"\w+", own)])[:100].rstrip(" .") for own in properties}
    if len(set(names.values())) < len(names):
        raise InputError("Some of these properties would give their models the same name; use a shorter panel name.")
    return names


def page(db: Transaction, window: Window) -> Page[PanelView]:
    return paged(db, select(Panel).order_by(Panel.name), window, each(lambda panel: describe(db, panel)))


def describe(db: Transaction, panel: Panel) -> PanelView:
    def view(version: PanelVersion) -> PanelVersionView:
        return PanelVersionView(
            version=version.number,
            served=version.number == panel.served_version,
            created_at=version.created_at,
            created_by=version.created_by,
            members=[versions.view(*versions.find_version(db, *member)) for member in version.members.items()],
            wholes=version.wholes,
        )

    own = db.scalars(select(PanelVersion).filter_by(panel_id=panel.id).order_by(PanelVersion.number))
    return PanelView(name=panel.name, served_version=panel.served_version, versions=[view(version) for version in own])


def save(db: Transaction, name: str, members: Mapping[str, int], wholes: Sequence[Whole]) -> PanelVersion:
    db.lock(f"panel {name}")
    panel = db.scalar(select(Panel).where(Panel.name == name)) or Panel(name=name, served_version=1)
    db.add(panel)
    db.flush()
    version = PanelVersion(
        panel_id=panel.id,
        number=_latest(db, panel) + 1,
        created_by=db.actor,
        members=dict(members),
        wholes=[whole.model_dump() for whole in wholes],
    )
    db.add(version)
    db.audit("panel.train", f"panel:{name}", version=version.number, members=version.members)
    return version


def check_names(db: Transaction, name: str, models: Iterable[str]) -> None:
    """A panel must not take over a model that was trained on its own."""
    own = {
        model
        for members in db.scalars(select(PanelVersion.members).join(Panel).where(Panel.name == name))
        for model in members
    }
    if taken := db.scalars(select(Model.name).where(Model.name.in_(set(models) - own))).all():
        raise InputError(
            f"The panel's models would be named like {listed(taken)}, which exists; choose another panel name."
        )


def promote(db: Transaction, name: str, number: int) -> PanelView:
    db.lock(f"panel {name}")
    panel, version = find_version(db, name, number)
    for member in sorted(version.members.items()):
        versions.promote(db, *member)
    db.audit("panel.promote", f"panel:{name}", before=panel.served_version, after=number)
    panel.served_version = number
    return describe(db, panel)


def _latest(db: Transaction, panel: Panel) -> int:
    return db.scalar(select(func.max(PanelVersion.number)).filter_by(panel_id=panel.id)) or 0
