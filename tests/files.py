"""Writers of small synthetic files, in the formats that Loamlight reads."""

import csv
import io
import struct
import zipfile
from datetime import datetime

import numpy as np
import xlsxwriter

TAKEN_AT = datetime(2024, 5, 17, 9, 30, 15)  # noqa: DTZ001


def asd_file(
    reflectance,
    *,
    version=8,
    splices=(1000, 1800),
    serial=18001,
    white_reference=True,
    description=b"",
    first=350,
    step=1,
    taken_at=TAKEN_AT,
    alarms=0,
    panel=None,
) -> bytes:
    """Version 1 stores float32 reflectance. Later ones store counts whose ratio is exactly `reflectance`."""
    reflectance = np.asarray(reflectance, float)
    header = bytearray(484)
    header[:3] = b"ASD" if version == 1 else b"as%d" % version
    clock = taken_at.second, taken_at.minute, taken_at.hour, taken_at.day, taken_at.month - 1, taken_at.year - 1900
    struct.pack_into("<6h", header, 160, *clock)
    header[186] = 1 if white_reference else 0
    struct.pack_into("<ffB4xH", header, 191, first, step, 0 if version == 1 else 2, len(reflectance))
    struct.pack_into("<H", header, 400, serial)
    header[422] = alarms
    struct.pack_into("<2f", header, 444, *(*splices, -1, -1)[:2])
    if version == 1:
        return bytes(header) + reflectance.astype("<f4").tobytes()

    white = 2.0 ** (12 + np.arange(len(reflectance)) % 3)
    parts = [
        header,
        (reflectance * white).astype("<f8").tobytes(),
        struct.pack("<H16xH", 0xFFFF if white_reference else 0, len(description)),
        description,
        white.astype("<f8").tobytes(),
    ]
    if panel is not None:
        parts += [bytes(46 + 8), b"\x01", bytes(29), np.asarray(panel, "<f8").tobytes()]
    return b"".join(parts)


def soil_like(wavelengths, level=0.4):
    """A smooth rise with water dips at 1400 and 1900 nm, rounded so that text holds it exactly."""
    nm = np.asarray(wavelengths, float)
    dips = sum(0.12 * np.exp(-(((nm - centre) / 40) ** 2)) for centre in (1420, 1925))
    return np.round(level * (1 - np.exp(-nm / 700)) * (1 - dips), 6)


def csv_file(rows, *, separator=",", encoding="utf-8", newline="\n") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(rows)
    return text.getvalue().encode(encoding)


def xlsx_file(sheets, *, hidden=(), corner=(0, 0)) -> bytes:
    """`sheets` maps names to rows."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(corner[0] + index, corner[1], row)
            if name in hidden:
                sheet.hide()
    return content.getvalue()


def zip_file(members, method=zipfile.ZIP_DEFLATED) -> bytes:
    """`members` maps names to contents."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, method)
    return content.getvalue()


def viewspec_file(wavelengths, columns, *, header=True, splices=(1000, 1800)) -> bytes:
    """`columns` maps source file names to values."""
    above = [
        "",
        "Text conversion of header file C:\\Data\\scan.asd",
        "Bl\xe9" + "\0" * 150,
        "The instrument number was  18001/2",
        f"Spectrum saved: {TAKEN_AT:%m/%d/%Y at %H:%M:%S}",
        f"xmin = {wavelengths[0]:g} xmax= {wavelengths[-1]:g}",
        f"Join between VNIR and SWIR1 was {splices[0]} nm",
        f"Join between SWIR1 and SWIR2 was {splices[1]} nm",
        "Spectrum file is raw data",
        "",
    ]
    rows = zip(wavelengths, *columns.values(), strict=True)
    lines = ["\t".join([f"{nm:g}", *(f" {value:.14E} " for value in values)]) for nm, *values in rows]
    if not header:
        above = []
    return "\r\n".join([*above, "\t".join(["Wavelength", *columns]), *lines, ""]).encode("cp1252")


def sed_file(wavelengths, columns) -> bytes:
    """`columns` maps headers, such as "Reflect. %", to values."""
    header = [
        "Comment: ",
        "Version: 2.2",
        "Instrument: PSR+3500_SN1234567 [3]",
        "Measurement: REFLECTANCE",
        f"Date: 01/02/2020,{TAKEN_AT:%m/%d/%Y}",
        f"Time: 08:00:00.12,{TAKEN_AT:%H:%M:%S}.25",
        f"Channels: {len(wavelengths)}",
        "Data:",
        "\t".join(["Wvl", *columns]),
    ]
    rows = zip(wavelengths, *columns.values(), strict=True)
    lines = ["\t".join([f"{nm:6.1f}", *(f"{value:.6f}" for value in values)]) for nm, *values in rows]
    return "\r\n".join([*header, *lines, ""]).encode()


def sig_file(wavelengths, percent, *, decimal=".", time="5/17/2024 9:30:15 AM") -> bytes:
    header = ["/*** Spectra Vista SIG Data ***/", "instrument= HI: 6142041 (HR-1024i)", f"time= , {time}", "data= "]
    rows = zip(wavelengths, percent, strict=True)
    lines = [f"{nm:.1f}  500.00  {5 * value:.2f}  {value:.4f}".replace(".", decimal) for nm, value in rows]
    return "\r\n".join([*header, *lines, ""]).encode()


def envi_files(wavelengths, spectra, *, dtype="<f4", extra="") -> tuple[bytes, bytes]:
    """The library and its header. `spectra` maps names to values."""
    header = (
        f"ENVI\nSamples = {len(wavelengths)}\nlines = {len(spectra)}\nbands = 1\nfile type = ENVI Spectral Library\n"
        f"data type = { {'i2': 2, 'f4': 4, 'f8': 5}[dtype[1:]] }\nbyte order = {'<>'.index(dtype[0])}\n{extra}\n"
        f"spectra names = {{\n {', '.join(spectra)}}}\nwavelength = {{\n {', '.join(map(str, wavelengths))}}}\n"
    )
    return np.array(list(spectra.values())).astype(dtype).tobytes(), header.encode()


def opus_file(wavenumbers, values, *, kind="absorbance", derivative=None) -> bytes:
    """Only the ends of `wavenumbers` are stored. A `derivative` follows the spectrum, if that has `values`."""

    def parameters(**fields):
        packed = b""
        for key, value in fields.items():
            code = {int: 0, float: 1, str: 2}[type(value)]
            body = struct.pack(["<i", "<d", "20s"][code], value.encode() if code == 2 else value)
            packed += struct.pack("<4s2h", key.encode(), code, len(body) // 2) + body
        return packed + b"END\0\0\0\0\0"

    results = {"absorbance": 4, "transmittance": 5, "Kubelka-Munk": 6, "reflectance": 12}
    channel, quantity = (1, 1) if kind == "single channel" else (3, results[kind])
    data_type = 3 | channel << 2 | quantity << 10
    axis = {
        "NPT": len(derivative if values is None else values),
        "FXV": float(wavenumbers[0]),
        "LXV": float(wavenumbers[-1]),
        "DXU": "WN",
    }
    time = {"DAT": f"{TAKEN_AT:%d/%m/%Y}", "TIM": f"{TAKEN_AT:%H:%M:%S} (GMT+1)"}
    blocks = {2 << 4: parameters(INS="MPA", SRN="2593")}
    for block_type, numbers in ((data_type, values), (data_type | 1 << 17, derivative)):
        if numbers is not None:
            blocks[block_type | 1 << 4] = parameters(DPF=1, CSF=1.0, **axis, **time)
            blocks[block_type] = np.asarray(numbers, "<f4").tobytes()
    directory, start = b"", 24 + 12 * len(blocks)
    for block_type, block in blocks.items():
        directory += struct.pack("<3i", block_type, len(block) // 4, start)
        start += len(block)
    header = b"\n\n\xfe\xfe" + struct.pack("<d3i", 920622.0, 24, len(blocks), len(blocks))
    return header + directory + b"".join(blocks.values())


def jcamp_file(table, *, form="XYDATA=(X++(Y..Y))", **records) -> bytes:
    """`table` is the lines of numbers, as text. `records` add to or replace the header's."""
    usual = {"TITLE": "soil", "JCAMP-DX": "4.24", "XUNITS": "1/CM", "YUNITS": "REFLECTANCE"}
    header = [f"##{label}={value}" for label, value in (usual | records).items()]
    return "\r\n".join([*header, f"##{form}", table, "##END=", ""]).encode()
