"""One table, saved in every way that people save it, read as ratings, history, pairs and menu."""

import csv
import gzip
import io
import json
import unicodedata
import zipfile
from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from nextpour.reading.history import read_history
from nextpour.reading.menus.read import read_menu
from nextpour.reading.pairs import read_pairs
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import Upload

HEADER = ["user", "beer", "name", "brewery", "style", "abv", "rating", "time"]
ROWS = [
    [
        "007",
        "11",
        "Früh’s Kölsch",
        "Hofbräu, Köln",
        "Kölsch",
        4.8,
        3.75,
        datetime(2020, 3, 4, 20, 5),
    ],
    ["007", "12", 'The "Big" One', "Hill; Dale", "Stout", 10.0, 5.0, datetime(2020, 3, 24, 9, 30)],
    ["007", "13", "1664", "Côte Brewing", "Lager", None, 0.5, datetime(2021, 12, 1, 0, 15)],
]


def table(header=HEADER, rows=ROWS, number=str, time=str, **dialect):
    written = {float: number, datetime: time, str: str, type(None): lambda _: ""}
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n"} | dialect)
    writer.writerows([header, *([written[type(cell)](cell) for cell in row] for row in rows)])
    return text.getvalue()


def dated(layout):
    return table(time=lambda time: time.strftime(layout))


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook():
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        book.add_worksheet("About").write(0, 0, "Beers of the year")
        sheet = book.add_worksheet("Log")
        sheet.write(0, 1, "Beer log")
        for number, row in enumerate([HEADER, *([r[0], int(r[1]), *r[2:]] for r in ROWS)]):
            sheet.write_row(2 + 2 * number, 1, row)
    return packed.getvalue()


def parquet():
    packed = io.BytesIO()
    FRAME.write_parquet(packed)
    return packed.getvalue()


CLEAN = table()
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pl.DataFrame(RECORDS)
INDIA = timezone(timedelta(hours=5, minutes=30))
FILES = {
    "clean": CLEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": table(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "CRLF": table(lineterminator="\r\n"),
    "CR": table(lineterminator="\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": table(delimiter=";", number=lambda x: str(x).replace(".", ",")),
    "sep line": "sep=;\n" + table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "Markdown": "|"
    + table(rows=[["---"] * 8, *ROWS], delimiter="|", lineterminator="|\n|").removesuffix("|"),
    "in a code fence": f"```csv\n{CLEAN}```\n",
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "spaces after commas": table(delimiter="\0", quoting=csv.QUOTE_ALL).replace("\0", ", "),
    "rows quoted whole": table([CLEAN.split("\n")[0]], [[r] for r in CLEAN.splitlines()[1:]]),
    "other headings": table(
        [" User ID", "ITEM_ID", "beerName", "Brewer", "Type", "ABV (%)", "My rating ", "Date"]
    ),
    "title": "Beer, the year in\nKept since 2020,,\n\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,,,,\n\n"),
    "trailing commas": table(lineterminator=",,\n"),
    "pandas index": pd.DataFrame(RECORDS).to_csv(),
    "R index": table(["", *HEADER], [[str(n), *row] for n, row in enumerate(ROWS, 1)]).replace(
        ",,", ",NA,"
    ),
    "R row names": table(rows=[[str(n), *row] for n, row in enumerate(ROWS, 1)]),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzipped UTF-16": gzip.compress(CLEAN.encode("utf-16")),
    "zip": zipped({"a/t.csv": CLEAN, "__MACOSX/a/._t.csv": "x", "README.txt": "Hello"}),
    "workbook": workbook(),
    "zipped workbook": zipped({"log.xlsx": workbook()}),
    "Parquet": parquet(),
    "JSON": json.dumps(RECORDS, default=str),
    "JSON under a key": json.dumps({"tags": [{"a": 1}], "data": {"rows": RECORDS}}, default=str),
    "JSON by column": pd.DataFrame(RECORDS).to_json(date_format="iso"),
    "JSON Lines": FRAME.write_ndjson(),
    "Python literals": "".join(f"{row | {'time': str(row['time'])}}\n" for row in RECORDS),
    "ISO with Z": dated("%Y-%m-%dT%H:%M:%S.000Z"),
    "ISO with a zone": table(time=lambda t: t.replace(tzinfo=UTC).astimezone(INDIA).isoformat()),
    "Unix seconds": table(time=lambda t: int(t.replace(tzinfo=UTC).timestamp())),
    "Unix milliseconds": table(time=lambda t: t.replace(tzinfo=UTC).timestamp() * 1000),
    "serial days": table(time=lambda t: (t - datetime(1899, 12, 30)) / timedelta(days=1)),
    "day first": dated("%d.%m.%Y %H:%M"),
    "month first": dated("%m/%d/%y %I:%M %p"),
    "spelled out": dated("%A, %B %d, %Y at %I:%M%p"),
    "day and hour apart": table(
        [*HEADER[:-1], "Date", "Time"], [[*r[:-1], *str(r[-1]).split()] for r in ROWS]
    ),
}
FRAMES = {
    "Polars": FRAME,
    "lazy": FRAME.lazy(),
    "categories": FRAME.cast({"user": pl.Categorical, "style": pl.Categorical, "beer": pl.Float32}),
    "zoned": FRAME.with_columns(
        pl.col("time").dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo")
    ),
    "pandas": pd.DataFrame(RECORDS).assign(beer=[11, "12", 13.0]).set_index("user"),
    "Arrow": FRAME.to_arrow(),
    "dicts": RECORDS,
    "lists": FRAME.to_dict(as_series=False),
    "upload": Upload("log.csv", CLEAN.encode()),
}


@pytest.fixture(params=[*FILES, *FRAMES])
def source(request, saved):
    return saved(FILES[request.param]) if request.param in FILES else FRAMES[request.param]


def test_every_form_reads_as_the_clean_file(source):
    beers = [tuple(row[1:6]) for row in ROWS]
    ratings = read_ratings(source)
    assert ratings.users.to_list() == ["007"]
    assert ratings.beers.rows() == beers
    assert ratings.rows.rows() == [(0, n, row[6], row[7]) for n, row in enumerate(ROWS)]
    assert ratings.rows.dtypes == [pl.Int32, pl.Int32, pl.Float32, pl.Datetime("us")]

    history = read_history(source)
    assert history.rows.drop("ibu", "crowd_rating").rows() == [tuple(row[1:]) for row in ROWS]
    assert (history.scale.high, history.site) == (5, None)
    for report in (ratings.report, history.report):
        assert not report.left_out and not report.ignored

    assert read_pairs(source).rows.rows() == [(*row[:6], row[7]) for row in ROWS]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: ("On tap\r\n\r\n" + text.replace("\n", "\r\n")).encode("cp1252"),
        lambda text: zipped({"menu.csv": text}),
    ],
)
def test_menus_take_the_same_path(saved, save):
    rows = [row[2:6] for row in ROWS[:2]]
    text = table(HEADER[2:6], rows, delimiter=";", number=lambda x: str(x).replace(".", ","))
    drinks = read_menu(saved(save(text))).drinks
    assert drinks.select("name", "brewery", "style", "abv").rows() == list(map(tuple, rows))
