"""The words that labs put above their columns."""

import re
from typing import NamedTuple

from loamlight.readers.tables import units
from loamlight.readers.tables.cells import from_text, plain
from loamlight.schemas.names import printable
from loamlight.schemas.readings import Quantity

# Each pattern is matched against a header's `words`.
SAMPLE_IDS = tuple(  # best first
    map(
        re.compile,
        (
            r"sample ?id",
            r"sample",
            r"id",
            r"lab ?no",
            r"(sample|lab|laboratory|specimen) ?(id|name|no|nr|num|number|code|label|ref|identifier)|samples|ssn",
            r"proben? ?(id|nr|nummer|name)?|(id )?(muestra|amostra|[eé]chantillon|campione)|样品(编号)?|样本(编号)?",
        ),
    )
)
ROW_NUMBER = re.compile(r"no|nr|num|number|index|row|unnamed \d+|")
FILE = re.compile(r"((scan|spectrum|spectra|asd) )?file ?(name)?|scan( name| id)?|spectrum( name| id)?")
WAVELENGTH = re.compile(
    r"(wave ?(length|number)s?|wave|wavel|wvl|wl|wn|lambda|λ|wellenl(ä|ae)nge|longueur d onde|longitud de onda"
    r"|comprimento de onda|波长|nanometers?|micrometers?|microns?|nm|[uµμ]m|cm 1)( \D{1,20}1?)?"
)
BAND_NUMBER = re.compile(r"(band|chan|channel|pixel)( no| number)?|fwhm.*")
SPECTRUM = re.compile(r"(reflectance|reflectivity|reflect|refl|r|absorbance|abs|log ?1 r|values?|y)( percent| factor)?")
PROPERTY = re.compile(r"(property|parameter|analyte|determinand|variable|attribute|test|analysis|element)( name)?")
VALUE = re.compile(r"(measured |reported |final )?(value|result|concentration)")
UNIT = re.compile(r"units?|uom|einheit")
METHOD = re.compile(r"((reference|lab|test) )?(methods?|methode)")
DETECTION_LIMIT = re.compile(r"lod|loq|lor|mdl|(detection|reporting) limit")
SUMMARY = re.compile(
    r"(grand )?totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|sd|std( ?dev)?|stdev"
    r"|summe|mittelwert|durchschnitt|standardabweichung|moyenne|promedio|gemiddelde"
)
REMARK = re.compile(r".*\b(date|time|datum|remarks?|comments?|notes?)\b.*")
COMMON_PROPERTY = re.compile(
    r"(soc|som|oc|om|toc|tc|tn|ph|ec|cec|clay|silt|sand|caco3|carbon|nitrogen|moisture|salinity"
    r"|(total|organic) (n|c|carbon|nitrogen|matter))"
)
METADATA = re.compile(
    # Anywhere in a header,
    r".*\b(depth|date|datum|time|timestamp|year|lat|latitude|lon|lng|longitude|easting|northing|utm|coord\w*|gps"
    r"|elevation|altitude|horizon|replicate|id|code|serial|barcode|tiefe|profundidad|profondeur)\b.*"
    # or as the whole of it, since `field capacity` is a property.
    r"|(site|plot|subplot|field|farm|paddock|location|station|region|country|zone|block|batch|lot|run|tray|plate|job"
    r"|order|transect|point|profile|pedon|pit|core|layer|group|class|cluster|split|set|fold|treatment|rep|repeat"
    r"|duplicate|dup|scan|sample|lab|month|day|doy|week|season|campaign|long|elev|alt|top|bottom|upper|lower|from|to"
    r"|operator|instrument|version|remarks?|comments?|notes?|standort|jahr|sample n)"
    r"( ?(no|nr|num|number|name|id|cm|m))?"
)

EXPORTED_ID = "sample_id"
SCAN_COLUMNS = ("scan_name", "quantity", "splices", "instrument", "taken_at", "scan_warnings")
# A header that starts with one of these is taken literally.
AS_VALUE, AS_METADATA, UNIT_OF, METHOD_OF = "value:", "meta:", "unit:", "method:"

_BRACKETS = re.compile(r"\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\]")
_FULL_WIDTH = str.maketrans("\uff08\uff09\uff3b\uff3d\uff05", "()[]%")
_TRAILING_UNIT = re.compile(rf"(.+?)(?:[ ,_]+|(?=%))({units.UNIT})", re.IGNORECASE)
LONGEST_HEADER = 300


def words(header: str) -> str:
    """`Sample_ID`, `sampleId` and `SAMPLE ID:` are all "sample id"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", header[:LONGEST_HEADER])
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def says(pattern: re.Pattern[str], header: str) -> bool:
    return bool(pattern.fullmatch(words(header)))


def names_samples(header: str) -> bool:
    return not is_literal(header) and any(says(pattern, header) for pattern in SAMPLE_IDS)


def is_export(header: list[str]) -> bool:
    """In Loamlight's own export, every row is a sample and every number a value."""
    return EXPORTED_ID in header and SCAN_COLUMNS[0] in header and "quantity" in header


def is_literal(header: str) -> bool:
    return header.lower().startswith((AS_VALUE, AS_METADATA, UNIT_OF, METHOD_OF))


def column_name(header: str) -> str:
    return " ".join(printable(from_text(header)).lower().split())


def quantity_in(header: str) -> Quantity | None:
    """Only absorbance is believed: "reflectance" heads fractions and percentages alike, and so does "%"."""
    return "absorbance" if re.search(r"\b(abs|absorbance|log ?1 r)\b", words(header)) else None


class Heading(NamedTuple):
    name: str
    unit: str | None = None
    method: str | None = None


def property_in(header: str) -> Heading:
    """`SOC (g/kg)` has a unit and `SOC (Walkley-Black)` a method, while `pH (H2O)` is all name."""
    if header.lower().startswith(AS_VALUE):
        return Heading(column_name(header[len(AS_VALUE) :]))
    name, unit, method = printable(from_text(header)[:LONGEST_HEADER]).translate(_FULL_WIDTH), None, None
    for brackets in _BRACKETS.finditer(name):
        inside = (brackets[1] or brackets[2] or "").strip()
        if units.is_method(inside):
            method = inside
        elif units.is_unit(inside):
            unit = inside
        elif inside not in ("", "-"):
            continue
        name = name.replace(brackets[0], " ", 1)
    if unit is None and (trailing := _TRAILING_UNIT.fullmatch(name.strip())):
        name, unit = trailing[1], trailing[2]
    elif unit is None and name.startswith("%"):
        name, unit = name[1:], "%"
    return Heading(
        column_name(plain(name)).strip(" ,._:") or column_name(header), unit and units.usual_spelling(unit), method
    )
