"""The sheet, as people save it."""

import datetime

import openpyxl
import pandas as pd
import pytest

from kinepatch.nodes.body.synthetic import dance
from kinepatch.runtime.errors import KinepatchError
from kinepatch.runtime.spreadsheets import read_rows, table_bytes
from support import command, motion, write_motion_table


def rows_of(path):
    return read_rows(path, "sheet", ["file"])[1]


def column(folder, cells, separator):
    path = folder / "sheet.csv"
    path.write_text("".join(f'{key}{separator}"{cell}"\n' for key, cell in [("file", "x"), *enumerate(cells)]), "utf-8")
    return [row["x"] for row in rows_of(path)]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("cells", "plain"),
    [
        (["61,5", "-2,5", "+3", "−4", "", "n/a", "=1+1"], ["61.5", "-2.5", "3", "-4", "", "n/a", "=1+1"]),
        (["1,234", "0,5", "1.234,5", "1.234"], ["1.234", "0.5", "1234.5", "1234"]),
        (["1,234", "0.5", "1,234.5", "1.234"], ["1234", "0.5", "1234.5", "1.234"]),
        (["1\xa0234,5"], ["1234.5"]),
        (["1.234", "007", "-1e-3"], None),
        (["1,2", "1,2,3"], None),
        (["1.2.2024", "+39 010 123"], None),
    ],
)
def test_numbers_are_spelt_plainly(tmp_path, separator, cells, plain):
    assert column(tmp_path, cells, separator) == (plain or cells)


def test_a_comma_that_nothing_explains_stays_text(tmp_path):
    assert column(tmp_path, ["1,234"], ",") == ["1,234"]
    assert column(tmp_path, ["1,234"], ";") == ["1.234"]


def test_the_names_of_takes_are_never_respelt(tmp_path):
    (path := tmp_path / "sheet.csv").write_text("file;x\n1,5;1,5\n")
    assert rows_of(path) == [{"file": "1,5", "x": "1.5"}]


def test_numbers_are_written_as_numbers_and_formulas_as_text():
    written = table_bytes([{"a": "-2.5", "b": "-1e-3", "c": "-2+3", "d": "=A1"}])
    assert written.splitlines()[1] == b"-2.5,-1e-3,'-2+3,'=A1"


def test_a_workbook_gives_its_first_worksheet_with_the_key(tmp_path):
    table = [["Takes"], [], ["File", "mass", "day", "left"], [12, 0.1 + 0.2, datetime.date(2024, 2, 1), True]]
    path = workbook(tmp_path / "sheet.xlsx", [["Read me"]], table, [["file", *"abcde"]])
    assert rows_of(path) == [{"File": "12", "mass": "0.3", "day": "2024-02-01", "left": "TRUE"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("sheet.csv", "file;dancer\na;Zoé\n".encode("cp1252"), "Save As.*CSV UTF-8"),
        ("sheet.txt", "file\tdancer\na\tZoé\n".encode("utf-16"), "Save As.*CSV UTF-8"),
        ("sheet.xlsx", b"file,dancer\n", "cannot be read as a workbook"),
        ("sheet.xlsx", b"", "cannot be read as a workbook"),
    ],
)
def test_a_file_that_cannot_be_read_says_how_to_save_it(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(KinepatchError, match=message):
        rows_of(tmp_path / name)


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_the_corpus_table_holds_numbers(tmp_path, name):
    rows = [["file", "dancer", "mass"], ["a", "Zoé", "61,5"], ["b", "Ana", "-2,5"], ["c", "Li", "+3"]]
    (tmp_path / "sheet.csv").write_text("".join(";".join(row) + "\n" for row in rows), "utf-8")
    workbook(tmp_path / "sheet.xlsx", rows)
    for take in "abc":
        write_motion_table(tmp_path / f"takes/{take}.csv", motion(dance()[:20]))
    command("run", "origin-paper", tmp_path / "takes", "--sheet", tmp_path / name, "-o", tmp_path / "out")
    table = pd.read_csv(tmp_path / "out/origin-paper.corpus.csv")
    assert table[["dancer", "mass"]].values.tolist() == [["Zoé", 61.5], ["Ana", -2.5], ["Li", 3]]
