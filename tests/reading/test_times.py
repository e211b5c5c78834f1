from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextpour.errors import InputError
from nextpour.reading.times import parse_moment, read_times, to_days, without_strays


def times(cells, order=None):
    return read_times(pl.Series(cells), order, "file")[0].to_list()


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2020-04-03", "2020-04-03"),
        ("2020/4/3 9:05", "2020-04-03 09:05"),
        ("2020-04-03T00:30:00+0100", "2020-04-02 23:30"),
        ("Fri, 03 Apr 2020 20:15:00 -0500", "2020-04-04 01:15"),
        ("Fri Apr 3 20:15:01 2020", "2020-04-03 20:15:01"),
        ("Fri Apr 03 2020 20:15:00 GMT+0200 (CEST)", "2020-04-03 18:15"),
        ("3rd April 2020, 8pm", "2020-04-03 20:00"),
        ("April 3, 2020 12:10 a.m.", "2020-04-03 00:10"),
        ("03-Apr-20", "2020-04-03"),
        ("3. März 2020", "2020-03-03"),
        ("2020年4月3日", "2020-04-03"),
        ("13-04-20", "2020-04-13"),
        ("4/4/99", "1999-04-04"),
        ("April 2020", "2020-04-01"),
        ("2020", "2020-01-01"),
        (20200403, "2020-04-03"),
        ("43924,5", "2020-04-03 12:00"),
        (1585872000, "2020-04-03"),
        (1585872000_000_000_000, "2020-04-03"),
        (date(2020, 4, 3), "2020-04-03"),
        (datetime(2020, 4, 3, 2, tzinfo=timezone(timedelta(hours=2))), "2020-04-03"),
    ],
)
def test_one_time(written, meant):
    assert parse_moment(written) == datetime.fromisoformat(meant)


@pytest.mark.parametrize("written", ["soon", "19:00", "19", "2020-02-30", "3 April", "", 1e300])
def test_what_is_no_time_is_refused(written):
    with pytest.raises(InputError, match="Write it as"):
        parse_moment(written)


def test_no_time_is_now():
    assert abs(parse_moment(None) - datetime.now()) < timedelta(minutes=1)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [(["3/4/20", "5/6/20"], "no day is over 12"), (["3/4/20", "13/4/20", "4/13/20"], "both ways")],
)
def test_ambiguous_dates_name_the_option_that_settles_them(cells, cause):
    with pytest.raises(InputError, match=f"'3/4/20'.*{cause}.*dates='day-first'"):
        times(cells)
    assert times(cells, "day-first")[0] == datetime(2020, 4, 3)
    assert times(cells, "month-first")[0] == datetime(2020, 3, 4)


def test_forms_may_be_mixed_and_what_is_unreadable_is_counted():
    cells = ["2020-04-13", "13/4/2020", "1586736000", "13 Apr 2020", "n/a", None, "spring"]
    read, faults = read_times(pl.Series(cells), None, "file")
    assert read.to_list() == [datetime(2020, 4, 13)] * 4 + [None] * 3
    assert faults == {"not a date, such as 'spring'": 1}


@pytest.mark.parametrize(
    ("years", "kept"),
    [
        ([2019, 1970, 2020, 2099], [2019, 2020]),
        ([1970, 1970, 1970, 2020], [2020]),
        ([2020, 2099], [2020]),
        ([1, 2020, 9999], [2020]),
        ([1996, 2001, 2012, 2024], [1996, 2001, 2012, 2024]),
        ([2001, 2002, 2003, 2024], [2001, 2002, 2003, 2024]),
        ([2002] * 20 + [2024] * 30, [2002] * 20 + [2024] * 30),
        ([2002, 2023, 2024], [2023, 2024]),
        ([1970, 1971], [1970, 1971]),
    ],
)
def test_stray_dates(years, kept):
    usual, faults = without_strays(pl.Series([datetime(year, 1, 1) for year in years]))
    assert usual.drop_nulls().dt.year().to_list() == kept
    assert faults.total() == len(years) - len(kept)


def test_days():
    assert to_days(datetime(1970, 1, 2, 12)) == 1.5
    np.testing.assert_array_equal(to_days(pl.Series([date(1970, 1, 3), None])), [2, np.nan])


MINUTES = st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)).map(
    lambda time: time.replace(second=0, microsecond=0)
)
LAYOUTS = [
    "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z", "%d/%m/%Y %H:%M", "%m-%d-%y %I:%M:%S %p",
    "%d.%m.%y %H:%M", "%a, %d %b %Y %H:%M:%S %z", "%H:%M %B %d, %Y",
]  # fmt: skip


@given(st.lists(MINUTES, max_size=5), st.sampled_from(LAYOUTS))
def test_written_times_come_back(moments, layout):
    moments = [*moments, datetime(2020, 1, 31)]
    assert times([time.replace(tzinfo=UTC).strftime(layout) for time in moments]) == moments


PIECES = [*"0123456789-/.:, TZ+²٣", "2020", "12", "31", "99999999999", "May", "pm", "e9", "inf"]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join) | st.text(), max_size=4))
def test_any_text_is_a_time_or_null_and_spoils_no_other(cells):
    read = times([*cells, "2020-04-03 20:15"], "day-first")
    assert read[-1] == datetime(2020, 4, 3, 20, 15)
    usual, faults = without_strays(pl.Series(read))
    assert usual.count() + faults.total() == len(read) - read.count(None)
