"""The database's tables. A change here needs a revision in migrations/."""

from datetime import datetime
from typing import Any

from sqlalchemy import DateTime, ForeignKey, Index, UniqueConstraint, exists, false, text
from sqlalchemy.orm import Mapped, mapped_column

from loamlight.arrays import Floats
from loamlight.store.columns import Array, now
from loamlight.store.columns import Base as Base


def _owned_by(parent: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(f"{parent}.id", ondelete="CASCADE"), **options)


class Numbered:
    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-2)


class Dated:
    created_at: Mapped[datetime] = mapped_column(default=now, sort_order=-1)


class ScanColumns:
    name: Mapped[str]
    file_name: Mapped[str | None]
    sha256: Mapped[str] = mapped_column(index=True)
    splices: Mapped[list[Any]]
    instrument: Mapped[str | None]
    taken_at: Mapped[datetime | None] = mapped_column(DateTime)  # by the instrument's clock
    warnings: Mapped[list[Any]]
    reflectance: Mapped[Floats] = mapped_column(Array)


class Dataset(Numbered, Dated, Base):
    __tablename__ = "datasets"

    name: Mapped[str] = mapped_column(unique=True)
    wavelengths: Mapped[Floats | None] = mapped_column(Array)  # of all its scans


class Property(Numbered, Base):
    __tablename__ = "properties"
    __table_args__ = (UniqueConstraint("dataset_id", "name"), {"sqlite_autoincrement": True})  # running jobs hold ids

    dataset_id: Mapped[int] = _owned_by("datasets")
    name: Mapped[str]
    unit: Mapped[str | None]
    method: Mapped[str | None]
    decimals: Mapped[int | None]
    classes: Mapped[dict[str, Any] | None]
    tolerance: Mapped[float | None]
    label: Mapped[str | None]  # the name as the lab wrote it
    keyword: Mapped[str | None]  # in a LIMS


class Sample(Numbered, Base):
    """A sample. One without scans holds reference values that wait for their spectra, and is in neither pool."""

    __tablename__ = "samples"
    __table_args__ = (UniqueConstraint("dataset_id", "name"), Index(None, "dataset_id", "loose_name"))

    dataset_id: Mapped[int] = _owned_by("datasets")
    name: Mapped[str]
    loose_name: Mapped[str]  # equal for near matches
    attributes: Mapped[dict[str, Any]] = mapped_column(default=dict)  # the API's `metadata`, a name SQLAlchemy keeps
    exclusion: Mapped[str | None]  # the reason
    joined_ids: Mapped[list[Any] | None]  # that its values once came under


class OriginalFile(Numbered, Dated, Base):
    __tablename__ = "files"
    __table_args__ = (UniqueConstraint("dataset_id", "sha256", "name"), {"sqlite_autoincrement": True})

    dataset_id: Mapped[int] = _owned_by("datasets")
    name: Mapped[str]
    sha256: Mapped[str]
    size: Mapped[int]


class FilePart(Base):
    """A part of a file. Neither database takes a value of a gigabyte, and parts can be streamed."""

    __tablename__ = "file_parts"

    file_id: Mapped[int] = _owned_by("files", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class StoredScan(Numbered, Dated, ScanColumns, Base):
    __tablename__ = "scans"
    __table_args__ = ({"sqlite_autoincrement": True},)  # a repeated DELETE must not find another scan

    sample_id: Mapped[int] = _owned_by("samples", index=True)
    file_id: Mapped[int | None] = mapped_column(ForeignKey("files.id", ondelete="SET NULL"), index=True)
    # From before it joined its replicates, and given back if they part: the metadata in which it differs from its
    # sample, and the properties that it had values of.
    attributes: Mapped[dict[str, Any] | None]
    analysed_for: Mapped[list[Any] | None]


class ReferenceValue(Numbered, Dated, Base):
    __tablename__ = "reference_values"
    __table_args__ = (
        Index(
            "ix_reference_values_current",
            "property_id",
            "sample_id",
            unique=True,
            sqlite_where=text("replaced_at IS NULL"),
            postgresql_where=text("replaced_at IS NULL"),
        ),
    )

    sample_id: Mapped[int] = _owned_by("samples", index=True)
    property_id: Mapped[int] = _owned_by("properties")
    value: Mapped[float]  # the mean of `results`
    results: Mapped[list[Any]]
    created_by: Mapped[str]
    replaced_at: Mapped[datetime | None]


class Draw(Numbered, Dated, Base):
    """A random sample of a data set's unlabeled samples, by their names."""

    __tablename__ = "draws"
    __table_args__ = ({"sqlite_autoincrement": True},)  # reports cite the ids

    dataset_id: Mapped[int] = _owned_by("datasets", index=True)
    property: Mapped[str]
    unit: Mapped[str | None]  # for its work list
    seed: Mapped[int]
    among: Mapped[list[Any]]
    strata: Mapped[dict[str, Any] | None]  # the ids of `among` in each, if the draw is stratified
    sample_ids: Mapped[list[Any]]
    created_by: Mapped[str]


class Model(Numbered, Base):
    __tablename__ = "models"

    name: Mapped[str] = mapped_column(unique=True)
    served_version: Mapped[int]


class ModelVersion(Numbered, Dated, Base):
    __tablename__ = "model_versions"
    __table_args__ = (UniqueConstraint("model_id", "number"),)

    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))
    number: Mapped[int]
    sha256: Mapped[str]  # of its file
    property_id: Mapped[int | None] = mapped_column(ForeignKey("properties.id", ondelete="SET NULL"))
    created_by: Mapped[str]
    summary: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    record: Mapped[dict[str, Any]] = mapped_column(deferred=True)


class Batch(Dated, Base):
    __tablename__ = "batches"
    __table_args__ = (Index(None, "created_at"), Index(None, "version_id", "created_at"))

    id: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[str] = mapped_column(index=True)  # shared by the batches of one request
    version_id: Mapped[int] = mapped_column(ForeignKey("model_versions.id"), index=True)
    created_by: Mapped[str]
    property: Mapped[str]
    label: Mapped[str | None]
    unit: Mapped[str | None]
    decimals: Mapped[int]
    level: Mapped[float]
    sources: Mapped[list[Any]]
    notes: Mapped[list[Any]]


class Prediction(Numbered, Base):
    __tablename__ = "predictions"
    __table_args__ = (Index(None, "status", "id", "batch_id"),)

    batch_id: Mapped[str] = _owned_by("batches", index=True)
    sample_id: Mapped[str] = mapped_column(index=True)  # text: a predicted sample need not be in any data set
    status: Mapped[str]
    value: Mapped[float | None]
    lower: Mapped[float | None]
    upper: Mapped[float | None]
    novelty: Mapped[float]
    known_group: Mapped[bool] = mapped_column(server_default=false())
    class_name: Mapped[str | None]
    class_probabilities: Mapped[dict[str, Any] | None]
    texture_class: Mapped[str | None]
    flags: Mapped[list[Any]]
    scans: Mapped[list[Any]]
    files: Mapped[list[Any]] = mapped_column(server_default="[]")
    attributes: Mapped[dict[str, Any]] = mapped_column(server_default="{}")  # the API's `metadata`


class RunDetail(Base):
    """A predicted sample's metadata once more, without letter case, so that an index can find it."""

    __tablename__ = "run_details"
    __table_args__ = (Index(None, "name", "text"),)
    run_id: Mapped[str] = mapped_column(primary_key=True)
    sample_id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]


class Grid(Base):
    __tablename__ = "grids"
    sha256: Mapped[str] = mapped_column(primary_key=True)
    wavelengths: Mapped[Floats] = mapped_column(Array)


class PredictedScan(Numbered, Dated, ScanColumns, Base):
    """A scan that was sent for prediction, exactly as it was read."""

    __tablename__ = "predicted_scans"
    __table_args__ = (Index(None, "created_at"),)
    run_id: Mapped[str]
    sample_id: Mapped[str]
    loose_id: Mapped[str] = mapped_column(index=True)  # equal for near matches
    grid: Mapped[str] = mapped_column(ForeignKey("grids.sha256"))


class StoredMapping(Numbered, Dated, Base):
    """How to read the tables that have certain headers."""

    __tablename__ = "mappings"
    __table_args__ = ({"sqlite_autoincrement": True},)  # the notes of past runs name ids

    signature: Mapped[str] = mapped_column(unique=True)  # of the headers
    headers: Mapped[list[Any]]
    bands: Mapped[int]
    mapping: Mapped[dict[str, Any]]
    created_by: Mapped[str]


class Control(Numbered, Dated, Base):
    """A control soil."""

    __tablename__ = "controls"
    sample_id: Mapped[str]
    loose_id: Mapped[str] = mapped_column(unique=True)
    limits_since: Mapped[datetime | None]  # earlier scans do not set its limits


class ControlCheck(Numbered, Dated, Base):
    """What one control soil's replicates read on one instrument, against the limits of that day."""

    __tablename__ = "control_checks"
    __table_args__ = (
        Index("ix_control_checks_timeline", "loose_id", "instrument", "position", "id"),
        Index("ix_control_checks_baseline", "loose_id", "instrument", "is_sound", "created_at"),
    )
    loose_id: Mapped[str]
    sample_id: Mapped[str]  # as it was sent
    run_id: Mapped[str] = mapped_column(index=True)  # under which its scans are kept
    order: Mapped[str | None]  # if they came with one, and so with no run
    instrument: Mapped[str]  # its name, or else its bands
    bands: Mapped[str]
    taken_at: Mapped[datetime | None] = mapped_column(DateTime)
    position: Mapped[datetime] = mapped_column(DateTime)  # `taken_at`, or else the instrument's newest before it
    state: Mapped[str]
    is_sound: Mapped[bool]  # may set the limits
    scans: Mapped[list[Any]]  # their hashes
    readings: Mapped[list[Any] | None]  # None from before the soil was marked


class SenaiteValue(Dated, Base):
    """The first value that a SENAITE file gave a sample for a keyword. SENAITE ignores later ones."""

    __tablename__ = "senaite_values"
    sample_id: Mapped[str] = mapped_column(primary_key=True)
    keyword: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]


class Panel(Numbered, Base):
    __tablename__ = "panels"
    name: Mapped[str] = mapped_column(unique=True)
    served_version: Mapped[int]


class PanelVersion(Numbered, Dated, Base):
    __tablename__ = "panel_versions"
    __table_args__ = (UniqueConstraint("panel_id", "number"),)
    panel_id: Mapped[int] = mapped_column(ForeignKey("panels.id"))
    number: Mapped[int]
    created_by: Mapped[str]
    members: Mapped[dict[str, Any]]  # each model's version, by its name
    wholes: Mapped[list[Any]]


class Order(Base):
    """What makes a data set an order. The columns from `judged_at_change` on describe its stored results."""

    __tablename__ = "orders"

    id: Mapped[int] = _owned_by("datasets", primary_key=True, autoincrement=False)
    client: Mapped[str] = mapped_column(index=True)  # without letter case; `details` has it as written
    details: Mapped[dict[str, Any]]
    panel: Mapped[str | None]
    versions: Mapped[list[Any]]  # each model's name and version
    compositions: Mapped[list[Any]]
    accepted: Mapped[list[Any]] = mapped_column(default=list)  # doubted analyses: the sample, property and value
    changes: Mapped[int] = mapped_column(default=0)  # counts up with every change to its data set
    judged_at_change: Mapped[int] = mapped_column(default=-1)
    conditions: Mapped[str] = mapped_column(default="")  # a hash of what else its results rest on
    next_step: Mapped[str] = mapped_column(default="upload_scans")
    overview: Mapped[dict[str, Any]] = mapped_column(default=dict)
    digest: Mapped[str] = mapped_column(default="")  # of what a report would say
    reported_digest: Mapped[str | None]  # the same, of the report that stands


class StoredResult(Numbered, Dated, Base):
    __tablename__ = "order_results"
    __table_args__ = (Index(None, "order_id", "replaced_at"), Index(None, "order_id", "sample_id"))

    order_id: Mapped[int] = _owned_by("orders")
    sample_id: Mapped[str]
    property: Mapped[str]
    status: Mapped[str]
    sort_key: Mapped[str]  # puts sample 9 before sample 10
    position: Mapped[int]  # of the property among the order's
    content: Mapped[dict[str, Any]]
    replaced_at: Mapped[datetime | None]


class Report(Numbered, Dated, Base):
    """One revision of an order's report. Only its withdrawal is ever added to it."""

    __tablename__ = "reports"
    __table_args__ = (UniqueConstraint("order_id", "revision"), UniqueConstraint("number", "revision"))

    order_id: Mapped[int] = mapped_column(ForeignKey("orders.id"))
    number: Mapped[str]
    revision: Mapped[int]
    client: Mapped[str]
    reason: Mapped[str | None]
    authorised_by: Mapped[str]
    created_by: Mapped[str]
    sha256: Mapped[str]
    page: Mapped[str] = mapped_column(deferred=True)
    content: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    withdrawn_at: Mapped[datetime | None]
    withdrawal_reason: Mapped[str | None]


class LaboratoryDetails(Numbered, Base):
    """The details that head a report, in at most one row."""

    __tablename__ = "laboratory"
    details: Mapped[dict[str, Any]]


class Job(Dated, Base):
    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    dataset: Mapped[str]
    created_by: Mapped[str]
    status: Mapped[str] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    attempt: Mapped[int] = mapped_column(default=0)  # only the latest attempt may write
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    error: Mapped[str | None]
    request: Mapped[dict[str, Any]]
    result: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)


class Worker(Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    seen_at: Mapped[datetime]  # by the database's clock


class Key(Numbered, Dated, Base):
    __tablename__ = "keys"

    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    sha256: Mapped[str] = mapped_column(unique=True)
    from_environment: Mapped[bool] = mapped_column(default=False)
    revoked_at: Mapped[datetime | None]
    expires_at: Mapped[datetime | None]
    client: Mapped[str | None]  # whose reports a client's key reads


class SignIn(Base):
    """A browser's session, or a link that starts one."""

    __tablename__ = "sign_ins"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    key_id: Mapped[int] = _owned_by("keys")
    expires_at: Mapped[datetime]


class AuditEntry(Numbered, Dated, Base):
    """An entry of the audit trail. Triggers refuse every update and deletion."""

    __tablename__ = "audit"

    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str] = mapped_column(index=True)
    detail: Mapped[dict[str, Any]]


class Reply(Dated, Base):
    """The first reply to a request with an Idempotency-Key."""

    __tablename__ = "replies"
    __table_args__ = (Index(None, "created_at"),)

    key_id: Mapped[int] = _owned_by("keys", primary_key=True)
    idempotency_key: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    body: Mapped[bytes | None]  # None where it held a secret


class Webhook(Numbered, Dated, Base):
    __tablename__ = "webhooks"
    __table_args__ = ({"sqlite_autoincrement": True},)

    url: Mapped[str]
    events: Mapped[list[Any]]
    secret: Mapped[str]
    paused: Mapped[str | None]  # the reason
    quiet_until: Mapped[datetime | None]  # as its Retry-After asked


class Delivery(Dated, Base):
    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "webhook_id", "due_at"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    webhook_id: Mapped[int] = _owned_by("webhooks", index=True)
    event: Mapped[str]
    body: Mapped[str]
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime | None] = mapped_column(index=True)  # None once delivered or given up
    delivered_at: Mapped[datetime | None]
    error: Mapped[str | None]


HAS_SCANS = exists().where(StoredScan.sample_id == Sample.id).correlate(Sample)
HAS_VALUES = exists().where(ReferenceValue.sample_id == Sample.id).correlate(Sample)  # now or in its history
IS_CURRENT = ReferenceValue.replaced_at.is_(None)
