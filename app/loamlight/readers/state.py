"""What the readers of one upload share."""

from collections.abc import Sequence

from loamlight.readers import limits
from loamlight.readers.leaving_out import LeftOut
from loamlight.readers.limits import Allowance
from loamlight.readers.options import ReadOptions
from loamlight.schemas.readings import File


class ReadState:
    def __init__(self, sent: Sequence[File], options: ReadOptions, spectra_only: bool) -> None:
        self.options, self.spectra_only = options, spectra_only
        self.left_out = LeftOut(options.leave_out)

        in_proportion = limits.UNPACKED_FREELY + limits.UNPACKED_RATIO * sum(len(file.content) for file in sent)
        self.unpacked_bytes = Allowance(min(in_proportion, limits.UNPACKED_BYTES), "bytes once unpacked")
        self.files = Allowance(limits.FILES, "files")
        self.workbooks = Allowance(limits.WORKBOOKS, "workbooks")
        self.scans = Allowance(limits.SCANS, "scans")
        self.band_values = Allowance(limits.BAND_VALUES, "band values")
        self.rows = Allowance(limits.ROWS, "table rows")
        self.other_cells = Allowance(limits.OTHER_CELLS, "cells of ids, reference values and metadata")

        self.by_name: dict[str, File] = {}  # every unpacked file, by its name in lower case
        self.sample_of_file: dict[str, str] = {}  # from a table of replicates, by the file's stem
        self.id_column_found = False
        self.exported_ids: set[str] = set()  # of the samples in Loamlight's own exports
