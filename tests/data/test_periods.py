import datetime

import pytest

from semix_jax.data import periods


def of(cells, period="month", order=None):
    return periods.of(list(enumerate(cells, 2)), period, order)


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-03-04", "2025-03-04T23:30:00-08:00", "2025/03/04 09:15", "20250304", "2025-03"),
        *("4 March 2025", "Mar 4, 2025 2:05 PM", "04/Mar/25 9:15 AM", "March 2025"),
        *(datetime.date(2025, 3, 4), datetime.datetime(2025, 3, 4, 1)),
    ],
)
def test_dates_as_people_write_them(cell):
    assert of([cell, None, " "]) == ["2025-03", "", ""]


def test_each_period():
    found = [of(["2024-12-31"], period)[0] for period in periods.PERIODS]
    assert found == ["2024-12-31", "2025-W01", "2024-12", "2024-Q4", "2024"]


def test_the_column_or_a_flag_tells_the_day_from_the_month():
    assert of(["01/02/2025", "13/02/2025 10:00", "2025-03-04"]) == ["2025-02", "2025-02", "2025-03"]
    assert of(["1.2.25", "2.13.25"]) == ["2025-01", "2025-02"]
    assert of(["01/02/2025"], order="dmy") == ["2025-02"]
    assert of(["01/02/2025", "13/02/2025"], "year") == ["2025"] * 2
    for cells in (["01/02/2025"], ["13/02/2025", "02/13/2025"]):
        with pytest.raises(ValueError, match="--date_order"):
            of(cells)


@pytest.mark.parametrize(
    "cell", ["soon", "March", "2025", "45720", "250304", 1741046400, "13/02/2025"]
)
def test_what_gives_no_month_is_refused(cell):
    with pytest.raises(ValueError, match=r"Row 3 has .* gives no month"):
        of(["2025-01-01", cell], order="mdy")
