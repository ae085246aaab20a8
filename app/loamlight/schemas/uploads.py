"""How an upload joins what is stored, and what became of it."""

from datetime import datetime

from pydantic import Field

from loamlight.schemas.base import Body, Deferred, View
from loamlight.schemas.mappings import MappedColumn, TablePreview
from loamlight.schemas.names import SampleId
from loamlight.schemas.readings import Source
from loamlight.schemas.samples import Existing as Existing
from loamlight.schemas.samples import Replicates


class ValueCounts(View):
    added: int = 0
    replaced: int = Field(0, description="the old values stay in each sample's history")
    unchanged: int = 0
    kept: int = Field(0, description="stored values that stay, although another was sent")


class UploadFields(Body):
    existing: Existing = Field(
        "refuse",
        description="Whether a labeled sample keeps its value, has it replaced, or gains a duplicate analysis.",
    )
    join_near_matches: bool = Field(False, description="Join ids that differ from one scanned sample's only in form.")
    dry_run: bool = Field(False, description="Report what would happen, and store nothing.")


class Unmatched(View):
    """An id with values and no scan. The values are kept, and join a scan that arrives under exactly this id."""

    sample_id: str
    near_matches: list[str] = Field(
        description="scanned samples that differ in case, spaces, leading zeros or a file suffix"
    )
    ambiguous: bool = Field(description="several ids resemble each other, so none can be joined")
    predicted: bool = Field(description="a model has estimated this sample, so its values check that model")


class OddValue(View):
    sample_id: str
    value: float
    impossible: bool = Field(description="for a pH or a percentage; otherwise it only lies far from the others")


class ValueRange(View):
    """Of one property's values in an upload."""

    property: str
    label: str
    unit: str | None
    count: int
    least: float
    median: float
    most: float
    odd: list[OddValue]


class Replacement(View):
    sample_id: str
    property: str
    before: float
    after: float


class KeptValue(View):
    sample_id: str
    property: str
    stored: float | None = Field(description="null where the value that was sent had been withdrawn")
    sent: float


class WaitedValue(View):
    sample_id: str
    property: str
    value: float
    created_at: datetime


class GroupingOffer(View):
    """Samples whose ids look like the numbered scans of fewer samples."""

    samples: dict[str, list[str]] = Field(description="each sample that they would form, with their present ids")
    by_upload: bool = Field(description="they are just this upload's scans, so `replicates=prefix` would group them")


class UploadReport(View):
    stored: bool = Field(True, description="false after a dry run")
    read: list[Source]
    samples_added: int
    scans_added: int
    scans_repeated: int = Field(description="were there already, and are not counted twice")
    properties: list[str] = Field(description="of which the upload had values")
    metadata_columns: list[str]
    values: ValueCounts
    matched: int = Field(description="samples with values in this upload that have a scan")
    unmatched: list[Unmatched]
    joined: dict[str, str] = Field(description="ids joined now or earlier, from the value's id to the scan's")
    replicates: list[Replicates]
    ranges: list[ValueRange] = Field([], description="of each property's values")
    replacements: list[Replacement] = Field([], description="stored values that changed")
    kept: list[KeptValue] = Field([], description="stored values that the upload contradicts and leaves as they are")
    waited: list[WaitedValue] = Field([], description="earlier values that the new scans now have")
    grouping_offer: GroupingOffer | None = None
    columns: dict[str, MappedColumn] = Field({}, description="how the tables' columns other than bands were read")
    mappings_used: list[int] = Field([], description="the ids of remembered mappings")
    tables: list[TablePreview] = Field([], description="after a dry run, the first rows of each")
    notes: list[str]


class PreviewedScan(Deferred):
    sample_id: str
    wavelengths: list[float]
    values: list[float]
    splices: list[float]
    instrument: str | None
    warnings: list[str]


class Preview(Deferred):
    spectra: list[PreviewedScan]
    read: list[Source]
    columns: dict[str, MappedColumn] = Field({}, description="as an upload would read them, without the bands")
    mappings_used: list[int] = Field([], description="the ids of remembered mappings")
    notes: list[str]


class Adoption(Body):
    sample_ids: list[SampleId] | None = Field(
        None, min_length=1, max_length=100_000, description="by default all that this data set's models predicted"
    )


class Adoptable(View):
    sample_ids: list[str]


class Adopted(Adoptable):
    adopted: int
    notes: list[str]
