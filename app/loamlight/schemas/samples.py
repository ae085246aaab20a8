"""Samples, their scans and the history of their values."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from loamlight.schemas.base import Body, Deferred, View
from loamlight.schemas.names import ColumnName, LongText, SampleId
from loamlight.schemas.regions import RegionName

Existing = Literal["refuse", "keep", "replace", "duplicate"]


class ScanView(View):
    id: int
    name: str
    file_id: int | None
    file_name: str | None
    sha256: str
    splices: list[float]
    instrument: str | None
    taken_at: datetime | None
    warnings: list[str]
    metadata: dict[str, str] = Field({}, description="cells that it had before it joined a sample with other ones")


class Replicates(View):
    sample_id: str
    scans: int
    spread: float = Field(description="the standard deviation between the scans at the median band, in reflectance")
    absorbance_spread: float | None = Field(None, description="the same in absorbance; null unless mid-infrared")
    disagreeing: list[str] = Field(description="the names of scans that stand apart")


class SampleView(View):
    sample_id: str
    scan_count: int
    references: dict[str, float]
    metadata: dict[str, str]
    excluded: str | None = Field(description="the reason, if it is left out of modelling")


class SampleFilter(BaseModel):
    property: ColumnName | None = None
    labeled: bool | None = None
    excluded: bool | None = None
    waiting: bool = Field(False, description="list the samples that have values but no scan instead")
    search: str | None = Field(None, max_length=200, description="part of an id")


class PastValue(View):
    property: str
    value: float
    results: list[float] = Field(description="the analyses that were averaged")
    created_at: datetime
    created_by: str
    replaced_at: datetime | None = Field(description="null for the current value")


class SampleDetail(SampleView):
    scans: list[ScanView]
    replicates: Replicates | None
    history: list[PastValue]
    joined_ids: list[str] = Field([], description="other ids that its values came under")
    region: RegionName | None = None
    wavelengths: list[float]
    reflectance: list[list[float]] = Field(description="one list a scan")


class SampleChange(Body):
    sample_id: SampleId | None = Field(None, description="a new id")
    merge: bool = Field(False, description="allow the new id to be another scanned sample's, making them replicates")
    existing: Existing = Field("refuse", description="as in an upload, where both ids have a value")
    metadata: dict[ColumnName, LongText | None] = Field({}, max_length=100, description="null removes a column")


class ScanChange(Body):
    sample_id: SampleId


class Regrouping(Body):
    replicates: Literal["prefix", "name"] | Annotated[int, Field(ge=2, le=9999)] = Field(
        description="A scan's sample is its name without the scan number, its whole name, or its run of so many."
    )
    sample_ids: list[SampleId] | None = Field(None, max_length=100_000, fail_fast=True, description="by default all")
    keep_corrections: bool = Field(True, description="Scans stay with samples that the lab named or moved them to.")
    average_disagreeing: bool = Field(False, description="Group scans even if their spectra disagree.")
    dry_run: bool = Field(False, description="Report what would happen, and store nothing.")


EffectKind = Literal[
    "corrected",
    "left_out",
    "not_formed",
    "excluded",
    "metadata",
    "lent_value",
    "outdated_value",
    "waiting_value",
    "withdrawn_value",
]


class Effect(View):
    """Something that regrouping does to a sample besides giving it scans."""

    sample_id: str
    kind: EffectKind
    text: str


class Regrouped(View):
    stored: bool = Field(description="false after a dry run")
    samples: dict[str, list[str]] = Field(description="each new or changed sample, with the names of its scans")
    withdrawn: list[str] = Field(description="runs that were split, whose values could be any of their scans'")
    values: dict[str, dict[str, float]] = Field({}, description="the reference values of those samples")
    effects: list[Effect] = Field([], description="what to check before confirming")


class Restoration(Body):
    sample_ids: list[SampleId] = Field(min_length=1, max_length=100_000, fail_fast=True)


class NewExclusion(Restoration):
    reason: LongText = Field(examples=["ROBPCA outlier; the dish was half empty"])


class Changed(Deferred):
    samples: int
