"""The words that labs put above their columns."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple, get_args

from loamlight.readers.tables import cells
from loamlight.readers.tables.cells import from_text, plain
from loamlight.schemas.names import printable
from loamlight.schemas.readings import Quantity
from loamlight.schemas.units import is_unit, usual_spelling

# Each pattern is matched against a header's `words`.
_SAMPLE_IDS = (  # best first
    r"sample ?id",
    r"sample",
    r"id",
    r"lab ?no",
    r"(sample|lab|laboratory|specimen) ?(id|name|no|nr|num|number|code|label|ref|identifier)|samples|ssn",
    r"proben? ?(id|nr|nummer|name)?|(id )?(muestra|amostra|[eé]chantillon|campione)|样品(编号)?|样本(编号)?",
    r"id (sample|probe|lab)( \w+)*",  # the Open Soil Spectral Library's start with `id.`
    r"id layer uuid( \w+)?",
    r"id layer local( \w+)?",
    r"(?!sub |parent )(\w+ )?((sample|samp|smp|specimen) ?(id|name|no|nr|num|number|code)|lab ?id)|pidn",
)
SAMPLE_IDS = tuple(map(re.compile, _SAMPLE_IDS))
ANY_ID = re.compile(
    r"(.* )?(id|uu?id|guid|identifier|barcode)( .*)?|(point|site|plot|core|soil|layer|object|row)id|.* key"
)
# These are a sample's id in one table, and in another that of a place with several samples.
LIKELY_SAMPLE_ID = re.compile(r"(point|soil|layer|lay|core|leaf|plant) ?(id|key)|id (point|soil|layer|core|leaf|plant)")
LAYER = re.compile(r".*\b(depth|horizon|tiefe|profundidade?|profondeur)\b.*|(top|bottom|upper|lower|layer)( cm)?")
DEPTH = re.compile(r".*\b(depth|tiefe|profundidade?|profondeur|profondità|diepte)\b.*|.*深度.*|(top|bottom)( cm)?")
_PROFILE = "profile?|perfil|pedon|pit|borehole"
_NUMBERED = "(?:soil )?({}) ?(?:no|nr|num|number|name|id|code|key)?"
PROFILE = re.compile(_NUMBERED.format(_PROFILE))
PLACE = re.compile(_NUMBERED.format(_PROFILE + "|site|plot|field|farm|paddock|block|transect|station|standort"))
# Replicates may well be scanned or analysed on different days.
SAMPLING_DATE = re.compile(
    r"((sampl(e|ed|ing)|collect(ed|ion)|survey|field|harvest) ?)?(date|year|season|campaign)"
    r"|date (of )?(sampl(ed|ing)|collect(ed|ion))|(sampled|collected)( on)?|(probenahme)?datum|fecha|jahr"
)
BACKGROUND = re.compile(r"background|bkg|bg|blank|dark|(white )?ref(erence)?|white|panel|spectralon")
ROW_NUMBER = re.compile(r"(s[lr]? |row )?(no|nr|num|number)|n[º°]|index|row( ?names?)?|fid|obs|seq|unnamed \d+|")
FILE = re.compile(r"((scan|spectrum|spectra|asd) )?file ?(name)?|scan( name| id)?|spectrum( name| id)?")
WAVELENGTH = re.compile(
    r"(wave ?(length|number)s?|wave|wavel|wvl|wl|wn|lambda|λ|wellenl(ä|ae)nge|longueur d onde|longitud de onda"
    r"|comprimento de onda|波长|nanometers?|micrometers?|microns?|nm|[uµμ]m|cm 1)( \D{1,20}1?)?"
)
BAND_NUMBER = re.compile(r"(band|chan|channel|pixel)( no| number)?|fwhm.*")
SPECTRUM = re.compile(
    r"(relative |percent )?(reflectance|reflectivity|reflect|refl|r|absorbance|abs|log ?1 r|transmittance|values?|y)"
    r"( percent| factor| a ?u| units?)?"
)
COUNTS = re.compile(r"(dark|white|ref|reference|background|target|raw|scope|intensity|counts?|dn)( \w+)?|.* counts")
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
OF_LAYER = re.compile(r"(.* )?(horizon|texture|colou?r|munsell|description|structure)( .*)?")
ASIDES = (SUMMARY, UNIT, WAVELENGTH)  # rows that say nothing of the spectra in the columns
COMMON_PROPERTY = re.compile(
    r"(soc|som|oc|om|toc|tc|tn|ph|ec|cec|clay|silt|sand|caco3|carbon|nitrogen|moisture|salinity"
    r"|(total|organic) (n|c|carbon|nitrogen|matter))"
)
METADATA = re.compile(
    # Anywhere in a header,
    r".*\b(depth|date|datum|time|timestamp|year|lat|lon|lng|easting|northing|utm|coord\w*|gps"
    r"|elevation|altitude|horizon|replicate|id|codes?|sample ?no|serial|barcode|tiefe|profundidad|profondeur|location"
    r"|(th|gps|point) long|long (dd|deg\w*)|latitude?|longitude?"
    r"|[xy]coord\w*|wgs ?84|epsg|rechtswert|hochwert|sequence|fecha"
    r"|(sampl(e|ing)|survey|scan)date)\b.*"
    # or as the whole of it, since `field capacity` is a property.
    r"|(site|plot|subplot|field|farm|paddock|station|region|country|zone|stratum|block|batch|lot|run|tray|plate|job"
    r"|order|transect|point|profile|pedon|pit|core|layer|group|class|cluster|split|set|fold|treatment|rep|repeat"
    r"|duplicate|dup|scan|sample|lab|month|day|doy|week|season|campaign|long|elev|alt|top|bottom|upper|lower|from|to"
    r"|operator|instrument|version|remarks?|comments?|notes?|standort|jahr|sample n"
    r"|(sampl|collect|receiv|analy[sz]|scann)ed( on| at)?|(sampling|collection) (day|week|month))"
    r"( ?(no|nr|num|number|name|id|cm|m))?"
)

QUANTITIES = get_args(Quantity)
EXPORTED_ID = "sample_id"
SCAN_COLUMNS = ("scan_name", "quantity", "splices", "instrument", "taken_at", "scan_warnings")
# A header that starts with one of these is taken literally.
AS_VALUE, AS_METADATA, UNIT_OF, METHOD_OF = "value:", "meta:", "unit:", "method:"

_KNOWN_METHOD = re.compile(
    r"walkley.{1,5}black|(dry|wet) (combustion|oxidation)|loss.on.ignition|loi|kjeldahl|dumas|pipette|hydrometer"
    r"|laser( diffraction)?|scheibler|tyurin",
    re.IGNORECASE,
)
_BRACKETS = re.compile(r"\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\]")
_FULL_WIDTH = str.maketrans("\uff08\uff09\uff3b\uff3d\uff05", "()[]%")
_TRAILING_UNIT = re.compile(rf"(.+?)(?:[ ,_]+|(?=%))({cells.UNIT})", re.IGNORECASE)
LONGEST_HEADER = 300


def words(header: str) -> str:
    """`Sample_ID`, `sampleId` and `SAMPLE ID:` are all "sample id"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", header[:LONGEST_HEADER])
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def first_word(header: str) -> str:
    return words(header).partition(" ")[0]


def says(pattern: re.Pattern[str], header: str) -> bool:
    return bool(pattern.fullmatch(words(header)))


def names_samples(header: str) -> bool:
    return not is_literal(header) and any(says(pattern, header) for pattern in SAMPLE_IDS)


def is_reserved(name: str) -> bool:
    """Whether a column of that name is something other than a property, whatever it holds."""
    return any(says(pattern, name) for pattern in (METADATA, ANY_ID, ROW_NUMBER, FILE, UNIT, METHOD, *SAMPLE_IDS))


@lru_cache(maxsize=16)  # a LIMS sends the same header again and again
def keys_of(header: tuple[str, ...]) -> list[str]:
    """What a mapping calls each column: its header, `Remarks (2)` for a second of that name, or else `column 3`."""
    keys, uses = dict[str, None](), Counter[str]()
    for number, text in enumerate(header, 1):
        key = name = as_written(text)[:LONGEST_HEADER] or f"column {number}"
        while key in keys:
            uses[name] += 1
            key = f"{name} ({uses[name] + 1})"
        keys[key] = None
    return list(keys)


def is_export(header: list[str]) -> bool:
    """In Loamlight's own export, every row is a sample and every number a value."""
    return EXPORTED_ID in header and SCAN_COLUMNS[0] in header and "quantity" in header


def is_literal(header: str) -> bool:
    return header.lower().startswith((AS_VALUE, AS_METADATA, UNIT_OF, METHOD_OF))


def as_written(header: str) -> str:
    return " ".join(printable(from_text(header)).split())


def column_name(header: str) -> str:
    return as_written(header).lower()


class Heading(NamedTuple):
    """What a header says about the results below it."""

    label: str  # the property, as written
    unit: str | None = None
    method: str | None = None

    @property
    def name(self) -> str:
        return self.label.lower()


def property_in(header: str) -> Heading:
    """`SOC (g/kg)` has a unit and `SOC (Walkley-Black)` a method, while `pH (H2O)` is all name."""
    if header.lower().startswith(AS_VALUE):
        return Heading(as_written(header[len(AS_VALUE) :]))
    name, unit, method = printable(from_text(header)[:LONGEST_HEADER]).translate(_FULL_WIDTH), None, None
    for brackets in _BRACKETS.finditer(name):
        inside = (brackets[1] or brackets[2] or "").strip()
        if _KNOWN_METHOD.fullmatch(inside):
            method = inside
        elif is_unit(inside):
            unit = inside
        elif inside not in ("", "-"):
            continue
        name = name.replace(brackets[0], " ", 1)
    if unit is None and (trailing := _TRAILING_UNIT.fullmatch(name.strip())):
        name, unit = trailing[1], trailing[2]
    elif unit is None and name.startswith("%"):
        name, unit = name[1:], "%"
    return Heading(as_written(plain(name)).strip(" ,._:") or as_written(header), unit and usual_spelling(unit), method)


def term(header: str) -> str:
    """Its words, without a unit or a method."""
    return words(property_in(header).name)


def is_plainly_property(header: str) -> bool:
    """By its unit, or by a name such as `Clay`, `pH_H2O` or `oc_usda.c729_w.pct`."""
    about = property_in(header)
    return about.unit is not None or any(says(COMMON_PROPERTY, text) for text in (about.name, first_word(about.name)))
