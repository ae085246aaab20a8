from loamlight.api import access
from loamlight.api.access import Analyst, Predictor
from loamlight.api.intake import described, form_fields, read_sent
from loamlight.api.parameters import Number, Paging, Sent
from loamlight.errors import InputError, TooLargeError
from loamlight.lab.uploads import mappings
from loamlight.schemas.base import Page
from loamlight.schemas.mappings import Confirmed, MappingFields, RememberedMapping, TablePreview, TablesPreview

router = access.router("/v1/mappings", "mappings")


@router.post("/preview", openapi_extra=described(MappingFields))
def preview_tables(call: Predictor, sent: Sent) -> TablesPreview:
    """Show the first rows of each table and the role of each column, even if an upload would be refused."""
    fields, options = form_fields(sent, MappingFields)
    tables: list[TablePreview] = []
    try:
        read_sent(call.store, sent, options, spectra_only=fields.for_prediction, previews=tables)
    except TooLargeError:
        raise
    except InputError as refusal:
        return call.answer(TablesPreview(tables=tables, problems=[*refusal.problems]))
    return call.answer(TablesPreview(tables=tables, problems=[]))


@router.post("", status_code=201, openapi_extra=described(MappingFields))
def remember_mapping(call: Analyst, sent: Sent) -> Confirmed:
    """Remember the fields sent for all later tables with these files' headers. None of their data is stored."""
    fields, options = form_fields(sent, MappingFields)
    options = options.model_copy(update={"columns": options.columns or {}})
    reading = read_sent(call.store, sent, options, spectra_only=fields.for_prediction)
    return call.write(lambda db: Confirmed(mappings=mappings.remember(db, reading.answers)))


@router.get("")
def list_mappings(call: Analyst, window: Paging) -> Page[RememberedMapping]:
    with call.read() as db:
        return mappings.page(db, window)


@router.delete("/{mapping_id}", status_code=204)
def forget_mapping(call: Analyst, mapping_id: Number) -> None:
    """What was stored through it stays as it is."""
    call.write(lambda db: mappings.forget(db, mapping_id))
