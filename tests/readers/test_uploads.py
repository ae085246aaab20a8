import gzip
import tracemalloc
import zipfile

import pytest
from pydantic import ValidationError

from loamlight.errors import InputError, TooLargeError
from loamlight.readers import ReadOptions, Source, limits
from tests.files import asd_file, csv_file, zip_file
from tests.readers.support import NM, SOIL, TABLE, ids, noted, read, refusal, results

SCAN = asd_file(SOIL, first=400, step=25)


def scans(*names):
    return {f"{name}.asd": SCAN for name in names}


def test_a_days_folder():
    clutter = [".DS_Store", "__MACOSX/day/._a.asd", "day/Thumbs.db", "day/~$lab.xlsx", "day/site.JPG", "README.txt"]
    folder = scans("day/a", "day/b") | dict.fromkeys(clutter, b"\0\1") | {"day/lab.csv": "id,soc\na,1.5\n", "day/": ""}
    reading = read({"more.csv.gz": gzip.compress(csv_file(TABLE)), "day.zip": zip_file(folder)})

    assert [(scan.sample_id, scan.upload, scan.file) for scan in reading.scans] == [
        ("007", 0, "more.csv"),
        ("Zürich 2", 0, "more.csv"),
        ("a", 1, "day.zip/day/a.asd"),
        ("b", 1, "day.zip/day/b.asd"),
    ]
    assert all(scan.wavelengths is reading.scans[0].wavelengths for scan in reading.scans)
    assert results(reading) == [("007", "soc", 12.5, "g/kg"), ("a", "soc", 1.5)]
    assert reading.sources[1] == Source("ASD binary", 2, "day.zip/day/a.asd", 2, "reflectance", len(NM), "400-2500 nm")
    assert noted(reading, "and 3 more: Skipped")


def test_scans_keep_their_own_grids():
    reading = read(scans("a") | {"b.asd": asd_file(SOIL)})
    assert [source.range for source in reading.sources] == ["400-2500 nm", "350-434 nm"]


@pytest.mark.parametrize("rule", [None, "1"])
def test_the_same_name_in_two_folders_is_one_sample_only_when_asked(rule):
    days = {"monday/s00001.asd": asd_file(SOIL), "tuesday/s00001.asd": asd_file(SOIL / 2)}
    with pytest.raises(InputError, match=r"monday/s00001\.asd and tuesday/s00001\.asd"):
        read(days, replicates=rule)
    assert [scan.sample_id for scan in read(days, replicates="name").scans] == ["s00001"] * 2
    assert len(read(scans("day/a", "copy/a"), replicates=rule).scans) == 2


def test_one_unit_spelled_in_two_ways_is_not_a_mixture():
    assert len(read({"a.csv": "id,soc (g/kg)\na,1\n", "b.csv": "id,soc (g kg-1)\nb,2\n"}).references) == 2


def test_all_problems_come_at_once_up_to_a_cap():
    files = {"cut.asd": SCAN[:600], "good.asd": SCAN, "empty.asd": b"", "x.bin": bytes(range(256)), "a.zip": b"PK\3\4"}
    with pytest.raises(InputError) as raised:
        read(files)
    assert {problem.partition(":")[0] for problem in raised.value.problems} == files.keys() - {"good.asd"}
    with pytest.raises(InputError, match="more problems") as raised:
        read({f"{number}.asd": SCAN[:600] for number in range(500)})
    assert len(raised.value.problems) == limits.PROBLEMS + 1


def test_an_upload_without_data_is_refused():
    assert "no spectra" in refusal({"Thumbs.db": b"\0"})
    assert "wavelengths" in refusal("id,soc\nA,1\n", spectra_only=True)


def test_damaged_archives_are_refused():
    archive = zip_file(scans("a"), zipfile.ZIP_STORED)
    assert "damaged" in refusal(archive[:-30])
    assert "damaged" in refusal(archive.replace(SCAN, SCAN[:-1] + b"?"))
    assert "truncated" in refusal(gzip.compress(csv_file(TABLE))[:-9])
    assert "Deflate" in refusal(zip_file(scans("a"), zipfile.ZIP_BZIP2))


def test_scans_are_grouped_only_on_request():
    names = ["plotA00007", "plotA00008", "plot100001", "b_1", "b_2", "c.000", "c.001", "d-rep2", "S1"]
    assert ids(read(scans(*names))) == names
    reading = read(scans(*names), replicates="prefix")
    assert ids(reading) == ["plotA", "plotA", "plot1", "b", "b", "c", "c", "d", "S1"]
    assert [scan.name for scan in reading.scans] == names


def test_runs_follow_natural_order():
    assert ids(read(scans("s10", "s2", "s9", "s1"), replicates=2)) == ["s9", "s1", "s9", "s1"]
    assert "runs of 3" in refusal(scans("s1", "s2"), replicates=3)


def test_a_table_of_replicates():
    files = scans("s1", "s2", "s3") | {"key.csv": "File name,Sample,soc\ns1.asd,A,1\ns2,A,1\ns3.asd,B,2\ns4,B,2\n"}
    reading = read(files, replicates="table")
    assert (ids(reading), results(reading)) == (["A", "A", "B"], [("A", "soc", 1), ("B", "soc", 2)])
    assert noted(reading, "not sent: s4")
    assert ids(read(files, replicates="table", spectra_only=True)) == ["A", "A", "B"]
    assert "no row for s5" in refusal(files | scans("s5"), replicates="table")
    assert "no table" in refusal(scans("s1"), replicates="table")
    assert "both" in refusal(scans("s1") | {"key.csv": "file,sample\ns1,A\ns1,B\n"}, replicates="table")


def test_values_follow_their_scans_into_a_sample():
    rows = [["id", "soc", "site", *NM], ["a_1", 1, "hill", *SOIL], ["a_2", 1, "hill", *SOIL]]
    reading = read({"scans.csv": csv_file(rows), "lab.csv": "id,ph\na,6\na,6\n"}, replicates="prefix")
    assert results(reading) == [("a", "soc", 1), ("a", "ph", 6), ("a", "ph", 6)]
    assert reading.metadata == {"a": {"site": "hill"}}


def test_options_as_a_form_sends_them():
    assert ReadOptions(quantity="", sheet=" ", panel_correction="") == ReadOptions()
    for bad in ({"replicates": "0"}, {"encoding": "zlib"}, {"encoding": "idna"}, {"sheet": "a\0"}):
        with pytest.raises(ValidationError):
            ReadOptions(**bad)


@pytest.mark.parametrize(
    "bomb",
    [lambda: gzip.compress(bytes(2**24)) * 600, lambda: zip_file({"a.csv": bytes(2**27)})],
    ids=["gzip", "zip"],
)
def test_a_bomb_is_refused_in_bounded_memory(bomb, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**25)
    content = bomb()
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match="unpacked"):
            read(content)
        assert tracemalloc.get_traced_memory()[1] < 2**27
    finally:
        tracemalloc.stop()


def test_archives_nest_only_so_deep():
    content = SCAN
    for _ in range(limits.ARCHIVE_DEPTH):
        content = zip_file({"inner": content})
    assert len(read(content).scans) == 1
    with pytest.raises(TooLargeError):
        read(gzip.compress(content))


@pytest.mark.parametrize(
    "limit", ["FILES", "SCANS", "BANDS", "BAND_VALUES", "ROWS", "COLUMNS", "OTHER_COLUMNS", "OTHER_CELLS"]
)
def test_each_limit_holds(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(TooLargeError):
        read(zip_file({"table.csv": csv_file(TABLE)}))


def test_an_endless_line_is_refused():
    with pytest.raises(TooLargeError, match="in a line"):
        read(b"1," * limits.LINE_CHARACTERS)


@pytest.mark.parametrize("name", ["Zürich", "\u22121", "Ü", "°C", "é"])
def test_few_letters_are_enough_to_tell_the_encoding(name):
    for encoding in ["utf-8", "utf-8-sig", "utf-16"] + ([] if "\u2212" in name else ["cp1252"]):
        assert results(read(f"id,soc\n{name},1\n".encode(encoding))) == [(name, "soc", 1)]


def unmarked_zip(files, encoding):
    """As macOS and Windows write them: no flag says how the names are encoded."""
    stand_ins = {letter * len(name.encode(encoding)): name for letter, name in zip("xyz", files, strict=False)}
    archive = zip_file({stand_in: files[name] for stand_in, name in stand_ins.items()})
    for stand_in, name in stand_ins.items():
        archive = archive.replace(stand_in.encode(), name.encode(encoding))
    return archive


@pytest.mark.parametrize("options", [{}, {"encoding": "cp1251"}])
def test_names_in_a_zip_from_macos(options):
    assert ids(read(unmarked_zip(scans("Zu\u0308rich"), "utf-8"), **options)) == ["Zürich"]


@pytest.mark.parametrize(("name", "encoding"), [("Zürich", "cp850"), ("Поле", "cp866")])
def test_ids_in_a_zip_from_windows_are_never_garbled(name, encoding):
    archive = unmarked_zip(scans(name), encoding)
    assert "`zip_encoding`" in refusal(archive)
    assert ids(read(archive, zip_encoding=encoding)) == [name]


def test_other_names_in_a_zip_from_windows_do_not_matter():
    reading = read(unmarked_zip({"Böden/a.asd": SCAN, "März.csv": "id,soc\nZürich,1\n"}, "cp850"))
    assert (ids(reading), results(reading)) == (["a"], [("Zürich", "soc", 1)])
    assert "different folders" in refusal(unmarked_zip({"ä/a.asd": SCAN, "ö/a.asd": asd_file(SOIL / 2)}, "cp850"))


@pytest.mark.parametrize("pattern", ["Bad [1].asd", "day/bad*", "day.zip/day/bad [1].asd, bad*"])
def test_a_refused_file_inside_an_archive_can_be_left_out(pattern):
    files = {"day.zip": zip_file(scans("day/a", "day/not bad") | {"day/bad [1].asd": SCAN[:600]})}
    assert "`leave_out`" in refusal(files)
    reading = read(files, leave_out=pattern)
    assert ids(reading) == ["a", "not bad"]
    assert noted(reading, "bad [1].asd: Left out")
    assert "No file is called 'b.asd'" in refusal(files, leave_out=f"{pattern},b.asd")
