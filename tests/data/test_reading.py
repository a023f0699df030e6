import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import dump_svmlight_file

from svrlab.data import files, layout
from svrlab.errors import SvrlabError


def csv(frame, **options):
    return frame.to_csv(index=False, **{"lineterminator": "\n", **options})


SAME = {
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "tabs": lambda f: csv(f, sep="\t"),
    "bars": lambda f: csv(f, sep="|"),
    "aligned with spaces": lambda f: csv(f, sep=" ", na_rep="NA").replace(" O", "    O"),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "byte-order mark": lambda f: csv(f, quoting=1).encode("utf-8-sig"),
    "Windows-1252": lambda f: csv(f).encode("cp1252"),
    "UTF-16": lambda f: csv(f, sep="\t").encode("utf-16"),
    "CRLF": lambda f: csv(f, lineterminator="\r\n"),
    "CR": lambda f: csv(f, lineterminator="\r"),
    "blank rows": lambda f: csv(f).replace("\n", "\n\n  \n,,,\n"),
    "trailing separators": lambda f: csv(f).replace("\n", ",\n"),
    "trailing separators below the header": lambda f: csv(f).replace("0\n", "0,\n"),
    "spaces": lambda f: csv(f).replace(",", " , "),
    "spaces before quotes": lambda f: csv(f, quoting=1).replace(",", ", "),
    "capitals": lambda f: csv(f.rename(columns=str.upper)),
    "title": lambda f: "Sales, by town\nExported:,2024-01-31\nTarget:,price\n\n" + csv(f),
    "sep line": lambda f: "sep=;\n" + csv(f, sep=";"),
    "column order": lambda f: csv(f.iloc[:, ::-1]),
    "n/a": lambda f: csv(f, na_rep="n/a"),
    "#DIV/0!": lambda f: csv(f, na_rep="#DIV/0!"),
    "saved index": lambda f: f.to_csv(),
    "R's write.table": lambda f: f.set_axis(list("123456")).to_csv(
        sep=" ", quoting=2, index_label=False
    ),
    "total and mean": lambda f: csv(f) + ",Total,,2374500\n,Mean,,395750\n",
    "two files joined": lambda f: csv(f[:3]) + csv(f[3:]),
    "total": lambda f: csv(f) + "1609,Total,,2374500\n",
    "unlabelled total": lambda f: csv(f) + ",,,2374500\n",
    "footnote": lambda f: csv(f) + "Source: the land registry\n",
    "gzip": lambda f: gzip.compress(csv(f).encode()),
    "bzip2": lambda f: bz2.compress(csv(f).encode()),
    "xz": lambda f: lzma.compress(csv(f).encode()),
    "zstd": lambda f: pa.compress(csv(f).encode(), "zstd", asbytes=True),
    "Parquet": lambda f: f.set_axis([9, 4, 7, 1, 3, 8]).to_parquet(),
}


@pytest.mark.parametrize("way", SAME)
def test_a_file_saved_another_way_gives_the_same_dataset(load, houses, way):
    dataset = load(SAME[way](houses), name="données 表.csv")
    np.testing.assert_array_equal(dataset.X[:, 0], houses["area"])
    assert dataset.schema.features[2].levels == ("Bergen", "Oslo", "Tromsø")
    assert dataset.fingerprint == load(houses).fingerprint


def test_rows_that_are_not_data_are_counted(load, houses):
    notices = " ".join(load("Title\n" + csv(houses) + csv(houses) + "A note\n").notices)
    assert "1 line above the header (line 1)" in notices
    assert "1 line repeating the header (line 9)" in notices
    assert "1 line with a lone note (line 16)" in notices


def test_a_zip_of_one_table_is_read_and_one_of_two_is_refused(load, houses, tmp_path):
    with zipfile.ZipFile(tmp_path / "my.zip", "w") as archive:
        archive.writestr("a.csv", csv(houses))
    assert load(None, "my.zip").fingerprint == load(houses).fingerprint
    with zipfile.ZipFile(tmp_path / "my.zip", "a") as archive:
        archive.writestr("b.csv", csv(houses))
    with pytest.raises(SvrlabError, match="Unpack it"):
        load(None, "my.zip")


def test_the_only_accent_may_come_late_in_a_long_file(load):
    filler = "x" * 1000
    rows = "".join(f"{i},Oslo,{filler}\n" for i in range(1100))
    dataset = load(f"price,town,note\n{rows}5,Tromsø,{filler}\n".encode("cp1252"))
    assert dataset.schema.features[0].levels == ("Oslo", "Tromsø")


def test_an_unusual_encoding_is_named_as_a_cause_and_can_be_set(load):
    data = ("x,τιμή\n" + "".join(f"{i},{i}\n" for i in range(6))).encode("cp1253")
    with pytest.raises(SvrlabError, match=r"data\.encoding"):
        load(data, target="τιμή")
    assert len(load(data, target="τιμή", encoding="cp1253").y) == 6
    with pytest.raises(SvrlabError, match="not text in utf-8"):
        load(data, target="τιμή", encoding="utf8")


def test_line_numbers_count_blank_lines_and_line_breaks_in_cells(load):
    text = 'x,note,price\n1,"two\nlines",1\n\n2,a,2\nask agent,a,3\n4,a,4\n5,a,5\n'
    with pytest.raises(SvrlabError, match=r"my\.csv: column 'x' .* 'ask agent' \(line 6\)"):
        load(text)
    assert np.isnan(load(text, na_values=["ask agent"]).X[2, -1])


def test_a_row_of_units_is_named_and_can_be_skipped(load, houses):
    text = csv(houses).replace("\n", "\nm2,,K,EUR\n", 1)
    with pytest.raises(SvrlabError, match=r"'EUR' \(line 2\).*data\.skip_lines=\[2\]"):
        load(text)
    assert load(text, skip_lines=[2]).fingerprint == load(houses).fingerprint


def test_a_file_without_a_header_can_be_read_once_the_user_says_so(load):
    text = "".join(f"{i},{i * i}\n" for i in range(1, 7))
    with pytest.raises(SvrlabError, match=r"data\.header_line=0"):
        load(text)
    dataset = load(text, target="column_2", header_line=0)
    assert dataset.X[:, 0].tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "is empty"),
        ("x,price\n", "0 rows"),
        ("x,y,price\n1,2,3\n1,5,2,3\n", "line 3 has 4 cells, but the header has 3"),
        ("x,y,price\n1,2,3\n1,3\n", "line 3 has 2 cells"),
        ('price,x\n1,a\n2,"b\n3,c\n', "line 3 has a double quote"),
        ("x,price,price\n1,2,3\n", "columns 2 and 3 .* both named 'price'"),
        ("x,prise\n1,2\n", "no column 'price' .*Did you mean 'prise'"),
        # A fixed time stamp: these bytes name the test, and parallel workers must agree on names.
        (gzip.compress(b"x,price\n" * 99, mtime=0)[:-12], "damaged"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0 and no more", "damaged"),
        (bytes(range(256)), "not text"),
        ("x,price\n1,2\n".encode("utf-16-le"), "data.encoding"),
        ("1 1:2\n2 1:oops\n", "LIBSVM"),
        ("x" * 2**21, "longer than 1 MiB"),
        (",".join(f"x{i}" for i in range(10_001)), "limit is 10,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(load, contents, message):
    with pytest.raises(SvrlabError, match=message):
        load(contents)


def test_a_missing_file_is_answered_with_the_nearest_name(load, tmp_path):
    (tmp_path / "houses.csv").touch()
    with pytest.raises(SvrlabError, match=r"no such file\. Did you mean 'houses\.csv'"):
        load(None, "house.csv")


@pytest.mark.parametrize("way", ["tabs", "gzip", "Parquet"])
def test_a_table_past_the_limit_is_refused(load, houses, monkeypatch, way):
    monkeypatch.setattr(files, "MAX_CELLS", 20)
    with pytest.raises(SvrlabError, match="too large"):
        load(SAME[way](houses))


def test_batches_join_up(load, monkeypatch):
    monkeypatch.setattr(layout, "BATCH_CELLS", 1)
    frame = pd.DataFrame({"x": np.arange(250) / 7, "price": np.arange(250) % 9})
    for contents in (csv(frame), frame.to_parquet()):
        assert load(contents).fingerprint == load(frame).fingerprint


def test_the_sheet_and_the_header_are_found_by_the_target(load, houses, tmp_path):
    with pd.ExcelWriter(tmp_path / "my.xlsx") as book:
        pd.DataFrame({"About": ["Sales of 2024"]}).to_excel(book, sheet_name="Notes", index=False)
        houses.to_excel(book, sheet_name="Sales", index=False, startrow=3, startcol=2)
    assert load(None, "my.xlsx").fingerprint == load(houses).fingerprint


def test_a_workbook_with_two_likely_sheets_needs_a_choice(load, houses, tmp_path):
    faulty = houses.astype({"area": object})
    faulty.loc[2, "area"] = "tbc"
    with pd.ExcelWriter(tmp_path / "my.xlsx") as book:
        faulty.to_excel(book, sheet_name="2023", index=False, startrow=3)
        houses.to_excel(book, sheet_name="2024", index=False)
    with pytest.raises(SvrlabError, match=r"'2023', '2024'.*data\.sheet"):
        load(None, "my.xlsx")
    with pytest.raises(SvrlabError, match=r"'tbc' \(row 7\)"):
        load(None, "my.xlsx", sheet=2023)
    with pytest.raises(SvrlabError, match="no sheet '2025'"):
        load(None, "my.xlsx", sheet=2025)
    assert load(None, "my.xlsx", sheet=2024).fingerprint == load(houses).fingerprint


def test_a_cell_merged_over_several_rows_holds_for_each(load, houses, tmp_path):
    with pd.ExcelWriter(tmp_path / "my.xlsx") as book:
        houses.to_excel(book, sheet_name="Sales", index=False, startrow=1, startcol=2)
        book.sheets["Sales"].merge_cells("D4:D5")
    assert load(None, "my.xlsx").fingerprint == load(houses).fingerprint


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_files_give_their_matrix(load, tmp_path, zero_based):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (20, 12)) / 4
    X[0] = 0
    y = np.arange(20.0)
    dump_svmlight_file(X, y, str(tmp_path / "my"), zero_based=zero_based, comment="a comment")
    dataset = load(None, "my", target=None)
    np.testing.assert_array_equal(dataset.X, X)
    np.testing.assert_array_equal(dataset.y, y)
