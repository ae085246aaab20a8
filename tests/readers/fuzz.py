"""Seeded damage to valid files of every format. Any bytes must give a sound reading or a refusal."""

import gzip
import random

import numpy as np

from loamlight.errors import InputError
from loamlight.readers import ExportRow, File, ReadOptions, Reference, read_files, write_table
from loamlight.schemas.names import ID_CHARACTERS
from tests import files

NM = np.arange(400, 2501, 150)
SOIL = files.soil_like(NM)
WIDE = [["sample_id", "SOC (g/kg)", "site", *NM], ["A", 1.5, "hill", *SOIL], ["B", "<0.1", "a, b", *SOIL]]
TOKENS = [
    *(bytes([byte]) for byte in b"\0\xff\x80\"\n\r,;\t .-'({}=:09"),
    *(word.encode() for word in ["NaN", "inf", "1e999", "1e308", "-1e308", "1,234", "²", "٣", "µm", "\u2028", "''"]),
    *(word.encode() for word in ["Wavelength", "sample_id", "unit", "method", "value:", "meta:", "Total", "\n\n"]),
    b"\xff\xff\xff\x7f",
    b"\xff\xff\xff\xff",
    b"\0\0\0\0",
    b"\x01\x00\x80\x7f",
    b"9" * 400,
]
OPTIONS = [
    *[{}] * 6,
    {"quantity": "absorbance"},
    {"quantity": "percent", "panel_correction": True},
    {"replicates": "prefix", "below_limit": "half"},
    {"replicates": "table"},
    {"shared_range": True, "duplicates": "average"},
    {"replicates": "2", "decimal": "comma"},
    {"encoding": "utf-16", "axis_unit": "cm-1"},
    {"encoding": "utf-7", "id_column": "site"},
    {"columns": {"site": "id_part", "SOC (g/kg)": "depth"}},
    {"columns": {"site": "band", "400": "property", "sample_id": "unit"}},
    {"header_row": 2, "cells": [{"table": "scan_01", "row": 3, "column": 2, "text": '"'}]},
]


def seeds():
    """Uploads whose first file is the one to damage."""
    library, header = files.envi_files(NM, {"a": SOIL, "b": SOIL}, extra="data ignore value = -1\nheader offset = 0")
    row = ExportRow("A", SOIL, "a1", (1000,), "ASD 1", files.TAKEN_AT, (), [Reference("A", "soc", 1, "%")], {"s": "1"})
    singles = [
        files.asd_file(SOIL, version=1),
        files.asd_file(SOIL, description=b"note", panel=SOIL),
        files.viewspec_file(NM, {"a.asd": SOIL, "b.asd": SOIL}),
        files.sed_file(NM, {"Rad. (Ref.)": SOIL, "Rad. (Target)": SOIL}),
        files.sig_file(NM, 100 * SOIL),
        files.opus_file([12_000, 4_000], SOIL),
        files.jcamp_file("4000 E00J0T%U\n3500 E20j5S1\n2400 C55", FIRSTX=4000, LASTX=2400, NPOINTS=17, YFACTOR=0.001),
        files.jcamp_file("400,0.1; 500,0.2\n600,0.3", form="XYPOINTS=(XY..XY)", XUNITS="NANOMETERS"),
        files.csv_file(WIDE),
        b"Point_ID,S/N,X,Y,Clay,Unit,pH,Unit,when\n7,1,5,6,20,%,6,,45001\n7,2,5,6,20,%,6,,45002\n8,3,6,7,9,%,7,,45003\n",
        files.csv_file(WIDE, separator=";", encoding="utf-16"),
        files.csv_file(zip(*WIDE, strict=True), separator="\t"),
        files.csv_file(zip(NM / 1000, SOIL, strict=True), separator=" "),
        b"".join(write_table(NM.astype(float), [row, row], properties=["soc"], metadata=["s"])),
        b"Title\n\nid;SOC;pH;file\n;%;-;\nA;1,5;6;a\nB;1.234,5;n.d.;b\nMean;1;2;\n",
        b"pit,top,bottom,date,clay\nA,0,10,2024,20\nA,10,30,2024,25\nB,0,10,2025,9\n",
        b"sample,property,value,unit,method\nA,soc,1.5,%,LOI\nA,ph,6,,\n",
        b"Parameter,Unit,A,B\nSOC,%,1.5,2\npH,,6,7\n",
        gzip.compress(files.csv_file(WIDE), mtime=0),
        files.zip_file({"a.asd": files.asd_file(SOIL, version=1), "é/b.csv": files.csv_file(WIDE)}),
    ]
    pair = [File("lib.sli", library), File("lib.hdr", header)]
    return [*([File("scan_01", content)] for content in singles), pair, pair[::-1]]


def damaged(content, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randint(0, min(len(content), rng.choice([80, 500, len(content)])))
        token, kind = rng.choice([rng.choice(TOKENS), rng.randbytes(rng.randint(1, 4))]), rng.randrange(7)
        if kind == 0:
            content = content[:start]
        elif kind == 1:
            lines = content.splitlines(keepends=True)
            content = b"".join(rng.choices(lines, k=len(lines)) if rng.random() < 0.5 else lines[: rng.randint(1, 3)])
        elif kind == 2:
            content = content[:start] + content[start + rng.randint(1, 40) :]
        else:
            content = content[:start] + token + content[start + (kind > 3) * len(token) :]
    return content


def check(upload, rng):
    first, *others = upload
    sent = [File(first.name, damaged(first.content, rng)), *others]
    try:
        reading = read_files(sent, ReadOptions(**rng.choice(OPTIONS)), spectra_only=rng.random() < 0.2)
    except InputError as error:
        assert all(len(problem.encode()) < 3000 for problem in error.problems)  # noqa: PT017
        return
    texts = [
        *reading.notes,
        *(text for columns in reading.metadata.values() for pair in columns.items() for text in pair),
    ]
    for scan in reading.scans:
        assert scan.reflectance.shape == scan.wavelengths.shape
        assert np.isfinite(scan.reflectance).all()
        assert (np.diff(scan.wavelengths) > 0).all()
        assert 0 < len(scan.sample_id) <= ID_CHARACTERS
        texts += [scan.sample_id, scan.name, scan.instrument or ""]
    for reference in reading.references:
        assert np.isfinite(reference.value)
        assert reference.property
        texts += [reference.sample_id, reference.property, reference.unit or "", reference.method or ""]
    assert b"\0" not in "".join(texts).encode()


def run(upload, numbers):
    for number in numbers:
        try:
            check(upload, random.Random(number))
        except Exception as error:
            error.add_note(f"case {number}")
            raise
