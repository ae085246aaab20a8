"""What the readers of one upload share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

from loamlight.readers import limits
from loamlight.readers.leaving_out import LeftOut
from loamlight.readers.options import ReadOptions
from loamlight.readers.quantity import Clues
from loamlight.readers.tables.rows import Table
from loamlight.schemas.mappings import RememberedMapping, TablePreview
from loamlight.schemas.readings import File

Recall = Callable[[], Mapping[str, RememberedMapping]]  # by the signature of their headers

FILE_OVERHEAD = 100  # bytes that it takes to send a file, even an empty one


class ReadState:
    def __init__(
        self,
        sent: Sequence[File],
        options: ReadOptions,
        spectra_only: bool,
        clues: Clues,
        recall: Recall,
        is_control: Callable[[str], bool],
        previews: list[TablePreview] | None,
    ) -> None:
        self.options, self.spectra_only, self.clues = options, spectra_only, clues
        self._recall, self.previews = recall, previews
        self.is_control = cache(is_control)
        self.left_out = LeftOut(options.leave_out)
        named = [name for name, about in (options.columns or {}).items() if about.role in ("id", "id_part")]
        self.id_headers = [*filter(None, [options.id_column]), *named[:3]]
        self._corrections: dict[str, dict[int, dict[int | None, str]]] = {}
        for cell in options.cells or ():
            self._corrections.setdefault(cell.table, {}).setdefault(cell.row, {})[cell.column] = cell.text

        self.allowed = limits.Allowances(sum(len(file.content) + FILE_OVERHEAD for file in sent))
        self.by_name: dict[str, File] = {}  # every unpacked file, by its name in lower case
        self.sample_of_file: dict[str, str] = {}  # from a table of replicates, by the file's stem
        self.exported_ids: set[str] = set()  # of the samples in Loamlight's own exports
        self.tables: set[str] = set()  # the names of those met
        self.id_column_found = False
        self.columns_found: set[str] = set()  # among the headers that the upload's `columns` names

    @cached_property
    def remembered(self) -> Mapping[str, RememberedMapping]:
        """Fetched only once a table is met."""
        return self._recall()

    def corrected(self, table: Table) -> Table:
        self.tables.add(table.name)
        return replace(table, corrections=self._corrections.get(table.name, {}))
