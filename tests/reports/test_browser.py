"""The reports as a reader meets them: alone, in the Kubeflow UI's frame, and inside other pages."""

import re

import numpy as np
import pytest

from tensormill.distributions import report
from tensormill.reports import charts
from tensormill.reports.page import Item, Page, Section, combine
from tests.support import data
from tests.support.figures import feature

pytestmark = pytest.mark.tools

HOSTILE = """</script><img src=x onerror="alert(1)">'&amp; {{ 1 }}"""


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def rendered(*features):
    return report.page("/data", features, []).render()


def column(scope, title):
    """The cells under one heading of the table of dimensions."""
    scope.locator(".rows tbody tr").first.wait_for()
    place = scope.locator(".rows th").all_text_contents().index(title)
    return scope.locator(f".rows td:nth-child({place + 1})").all_text_contents()


def numbers(scope, title):
    return list(map(float, column(scope, title)))


def heights(path):
    return np.array(re.findall(r"v([\d.]+)", path.get_attribute("d")), float)


def fits(frame):
    return frame.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def test_the_commands_table_has_numpys_figures_and_sorts_as_numbers(show, cli, tmp_path):
    rows = (normal(400, 12) * np.geomspace(30, 0.5, 12) + np.linspace(-20, 20, 12)).astype(np.float32)
    cli("stats", data.save_all(tmp_path / "in", np.split(rows, 4)), "--out", tmp_path / "out", "--workers", 1)
    frame = show((tmp_path / "out/report.html").read_bytes())
    expected = {"mean": rows.mean(0), "std": rows.std(0), "min": rows.min(0), "q99": np.quantile(rows, 0.99, axis=0)}
    for title, values in expected.items():
        assert numbers(frame, title) == pytest.approx(values, rel=1e-4)
    for order in (rows.min(0).argsort(), rows.min(0).argsort()[::-1]):
        frame.get_by_role("button", name="min", exact=True).click()
        assert numbers(frame, "dimension") == order.tolist()
    assert fits(frame)


def test_any_dimensions_histogram_is_shown_by_mouse_and_keyboard(show):
    rows = np.column_stack([normal(4000, 20), np.random.default_rng(1).beta(2, 3, 4000), np.full(4000, 7)])
    frame = show(rendered(feature(rows)))
    frame.locator(".rows tbody tr").nth(20).click()
    frame.get_by_label("Log scale").uncheck()
    counts = np.histogram(rows[:, 20], 64)[0]
    expected = np.maximum(120 * counts[counts > 0] / counts.max(), 1.5)
    assert heights(frame.locator(".plot .steps")) == pytest.approx(expected, abs=0.2)
    frame.locator(".rows tbody tr").nth(20).press("ArrowDown")
    assert frame.locator(".panel b").text_content() == "Dimension 21: constant"
    assert frame.locator(".plot").text_content() == "Every value is 7."


def test_the_histogram_follows_a_sort_and_a_search(show):
    frame = show(rendered(feature(normal(50, 4) + np.array([0, 9, -9, 0]), names=["hip", "knee", "arm x", "arm y"])))
    for title in ("Dimension 2 (arm x)", "Dimension 1 (knee)"):
        frame.locator(".rows th button", has_text="mean").click()
        assert frame.locator(".panel b").text_content() == title
    frame.get_by_role("searchbox").fill("arm")
    assert frame.locator(".panel b").text_content() == f"Dimension {column(frame, 'dimension')[0]} (arm y)"


@pytest.mark.parametrize("step", ["stats", "merge"])
def test_the_histogram_can_show_q01_to_q99_alone_even_beside_a_huge_outlier(show, cli, tmp_path, step):
    rows = normal(20_000, 2).astype(np.float32)
    rows[0, 1] = 1e9
    cli("stats", data.save_all(tmp_path / "in", [rows]), "--out", tmp_path / "stats", "--workers", 1)
    cli("merge", tmp_path / "stats", "--out", tmp_path / "merge", "--workers", 1)
    frame = show((tmp_path / step / "report.html").read_bytes())
    frame.get_by_label("Log scale").uncheck()
    frame.get_by_label("q01 to q99", exact=True).check()
    for dim in range(2):
        frame.locator(".rows tbody tr").nth(dim).click()
        counts = np.histogram(rows[:, dim], 32, np.quantile(rows[:, dim], [0.01, 0.99]))[0]
        assert heights(frame.locator(".plot .steps")) == pytest.approx(120 * counts / counts.max(), abs=4)


def test_names_and_paths_stay_text_and_can_be_searched(show):
    names, files = ["wrist", HOSTILE, "Schulter-ü"], ["s3://b/a.npy", f"s3://b/{HOSTILE}", "s3://b/\udcff.npy"]
    one = feature(normal(50, 3), HOSTILE, names=names, low_files=files, high_files=files[::-1])
    frame = show(report.page(HOSTILE, [one, feature(normal(9, 1), "other")], [HOSTILE]).render())
    table = frame.locator("[data-dimensions]").first
    assert column(table, "name") == names
    assert column(table, "min file")[:2] == ["a.npy", HOSTILE]
    table.get_by_role("searchbox").fill("WRIST")
    assert column(table, "dimension") == ["0"]
    assert re.match(r"min \S+ in a\.npy\n", table.locator(".extremes").text_content())
    assert frame.locator("img").count() == 0
    assert frame.locator("h2").nth(1).text_content() == f"{HOSTILE}: every dimension"
    assert fits(frame)


def test_the_last_of_16384_dimensions_is_found_and_sorted(show):
    rows = normal(8, 16_384)
    rows[:, -1] *= 100
    frame = show(rendered(feature(rows)))
    for _ in ("ascending", "descending"):
        frame.locator(".rows th button", has_text="std").click()
    assert column(frame, "dimension")[0] == "16383"
    listed = frame.locator(".rows tbody tr").count()
    frame.locator(".more").click()
    assert numbers(frame, "std") == pytest.approx(np.sort(rows.std(0))[::-1][: 2 * listed], rel=1e-4)
    frame.locator("input[type=search]").fill("16000")
    assert frame.locator(".panel b").text_content() == "Dimension 16000"


def test_timestamps_keep_the_digits_that_tell_them_apart(show):
    times = 1.7e9 + np.linspace(0, 2, 500)[:, None]
    frame = show(rendered(feature(times)))
    assert numbers(frame, "max") == [1_700_000_002]
    frame.locator(".plot svg").wait_for()
    ticks = [text for text in frame.locator(".plot text").all_text_contents() if text.startswith("17")]
    assert len(set(ticks)) == len(ticks) > 1


def test_extreme_values_and_empty_dimensions_are_drawn(show, cli, tmp_path):
    rows = np.array([[1.7e308, np.nan, 1e-320, 1], [-1.7e308, np.nan, 0, 1 + 2e-16], [2, np.nan, 0, 1]])
    cli("stats", data.save_all(tmp_path / "in", [rows]), "--out", tmp_path / "out", "--workers", 1)
    frame = show((tmp_path / "out/report.html").read_bytes())
    assert column(frame, "NaN") == ["0", "3", "0", "0"]
    for dim in range(4):
        frame.locator(".rows tbody tr").nth(dim).click()
        assert frame.locator(".plot svg").count() == (dim != 1)


def test_an_overlay_gives_both_distributions_the_same_area(show):
    series = {"old": (np.array([1000, 1000]), np.array([0, 1, 2])), HOSTILE: (np.array([5]), np.array([3, 4]))}
    frame = show(Page("Drift", "", "", "good", {}, [Section("", charts=[charts.histograms("x", series)])]).render())
    assert heights(frame.locator(".steps").first).tolist() == [50, 50]
    assert heights(frame.locator(".steps").last).tolist() == [100]
    assert frame.locator(".legend span").all_text_contents() == list(series)


def summary(reports):
    return Page("Run", "", "Done.", "good").render_with({"Latents": [Item("stats", "done", "good", [], reports)]})


def test_each_report_works_inside_the_summary(show):
    frame = show(summary({f"{width} wide": rendered(feature(normal(30, width))) for width in (3, 5)}))
    for width in (3, 5):
        folded = frame.locator("details", has_text=f"{width} wide")
        folded.locator("summary").click()
        folded.locator(".rows tbody tr").last.click()
        assert folded.locator(".panel b").text_content() == f"Dimension {width - 1}"
        assert folded.locator("figure svg").first.bounding_box()["width"] > 400
    assert fits(frame)


def test_the_summary_runs_no_script_of_a_stored_report(show, complaints):
    frame = show(summary({"changed": b"<main><p>before</p><script>document.body.remove()</script></main>"}))
    assert frame.locator("article p").text_content() == "before"
    assert "Content Security Policy" in complaints.pop()


def test_the_summary_shows_the_releases_reports(show):
    old = data.REPOSITORY / "tests/release/978b450/stored/preprocess/speech/statistics/report.html"
    frame = show(summary({"old": old.read_bytes()}))
    frame.locator("summary").click()
    assert frame.locator("article h1").text_content() == "Statistics"
    assert fits(frame)


def test_each_report_works_among_the_several_of_one_task(show):
    frame = show(combine([rendered(feature(normal(30, width))) for width in (3, 5)]))
    for place, width in enumerate((3, 5)):
        frame.locator("iframe").nth(place).scroll_into_view_if_needed()
        assert len(column(frame.locator("iframe").nth(place).content_frame, "std")) == width
