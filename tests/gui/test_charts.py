"""The timeline, the flame graph and the tables show nothing that misleads."""
import re
import sqlite3
from pathlib import Path

import pytest

import support
from foreign import write_late_gain

pytestmark = pytest.mark.unsanitized

ROW_HEIGHT = 20  # of the flame graph


def wait_for(viewer, *names, pattern):
    def match(widget):
        for name in names:
            widget = widget[name]
        return re.search(pattern, f"{widget.text}\n{widget.description}", re.MULTILINE)
    return viewer.until(match)


def bands(sight):
    """The largest first."""
    return [button.text for button in sight["HtLegend"].all("GtkButton")][::-1]


def find_orange_band(viewer, name):
    """Orange is the colour of the second largest."""
    return viewer.until(lambda sight: viewer.colour(sight["HtLegend"][name]["GtkDrawingArea"]) == "ffa348"
                        and sight["HtLegend"][name])


def highest_rate(sight):
    figure, prefix = re.search(r"Allocations: 0 to ([\d.]+) ?([kMG]?)/s", sight["chart"].description).groups()
    return float(figure) * 1000 ** " kMG".index(prefix or " ")


def type_times(viewer, first, last):
    viewer.click(viewer.find("times"))
    for entry, text in ("from", first), ("to", last):
        viewer.click(viewer.find("HtTimeEntry", entry))
        viewer.press("ctrl+a", "BackSpace")
        viewer.type(text + " ")
    viewer.press("Return")


def search(viewer, text):
    before = viewer.find("HtTimeline").y
    viewer.press("ctrl+f")
    viewer.until(lambda sight: sight["HtTimeline"].y > before)
    viewer.type(text)


def close_search(viewer):
    """Waits until what lies below the search bar has moved up."""
    before = viewer.find("HtTimeline").y
    viewer.press("Escape")
    viewer.until(lambda sight: sight["HtTimeline"].y < before)


def wait_for_popover_to_close(viewer, name):
    viewer.until(lambda sight: not sight.all(name))


def check_scales_and_bands(viewer):
    # RSS is ten times the heap, so it has a strip of its own.
    wait_for(viewer, "chart", pattern=r"^Heap: 0 to 2\.\d\d MB\. RSS and heap: 0 to 20\.0 MB\. Allocations")
    viewer.until(lambda sight: bands(sight)[:2] == ["large", "medium"])
    assert {"RSS", "Scan"} <= set(viewer.find("HtLegend").texts())
    everything = viewer.until(highest_rate)

    find_orange_band(viewer, "medium")
    search(viewer, "medium")
    viewer.until(lambda sight: bands(sight) == ["medium"] and highest_rate(sight) < everything / 10)
    find_orange_band(viewer, "medium")
    close_search(viewer)
    viewer.until(lambda sight: highest_rate(sight) > everything / 10)

    viewer.choose("stacking", "By Module")
    viewer.until(lambda sight: bands(sight)[:1] == ["charts"])
    viewer.choose("stacking", "By Thread")
    main, helper = viewer.until(lambda sight: len(bands(sight)) == 2 and "(" in bands(sight)[0] and bands(sight))
    assert main.startswith("charts (") and helper.startswith("helper (")
    viewer.click(find_orange_band(viewer, helper))
    viewer.until(lambda sight: bands(sight) == [helper] and highest_rate(sight) < everything / 10)
    viewer.click(viewer.find("threads"), 0.9)
    viewer.find("GtkPopover", "All Threads")
    viewer.press("Return")
    viewer.until(lambda sight: len(bands(sight)) == 2 and not sight.all("GtkPopover"))

    timeline, height = viewer.find("HtTimeline"), viewer.find("chart").height
    viewer.approach(timeline, 0.5, timeline.height)
    viewer.xdotool("mousedown", 1, "mousemove", *viewer.point(timeline, 0.5, timeline.height + 60), "mouseup", 1)
    viewer.until(lambda sight: sight["chart"].height > height + 50)


def check_flames(viewer):
    viewer.press("alt+2")
    wait_for(viewer, "HtFlamesPage", "heading", pattern="^2.00 MB held")
    assert "Colours only tell functions apart" in viewer.find("HtFlamesPage", "legend").text
    search(viewer, "medium")
    wait_for(viewer, "HtFlamesPage", "scope", pattern="^“medium” matches 600 kB")
    assert viewer.find("match_count").text == "1 box"
    viewer.press("Return")  # which scrolls far down
    wait_for(viewer, "graph", pattern="^medium$")
    assert viewer.find("match_count").text == "1 of 1"
    close_search(viewer)
    viewer.until(lambda sight: not sight.all("match_count"))

    viewer.choose("direction", "Bottom-Up")
    viewer.click(viewer.find("graph"), 0.95, ROW_HEIGHT + 8)
    viewer.press("Down", "Right", "Right")
    wait_for(viewer, "graph", pattern=r"^Calls that are too narrow to draw, under All\n200 kB held")
    viewer.click(viewer.find("graph"), 0.1, ROW_HEIGHT + 8)
    wait_for(viewer, "HtFlamesPage", "heading", pattern="^Zoomed to 1.20 MB")
    assert viewer.find("graph").description.startswith("large\n")

    type_times(viewer, "1h", "")
    wait_for(viewer, "HtTimeEntry", "problem", pattern="'1h' lies outside the run")
    viewer.press("Escape")
    wait_for_popover_to_close(viewer, "HtTimeEntry")
    type_times(viewer, "start", "1ms")
    wait_for(viewer, "times", pattern="^From 0.* to 1.00 ms$")
    viewer.until(lambda sight: sight["Nothing in This Call"] and not sight.all("graph"))


def test_the_timeline_and_the_flame_graph(view):
    recording = support.record(support.build("charts.c"))
    with sqlite3.connect(recording) as database:
        database.executescript("DELETE FROM resident; INSERT INTO resident (time, rss) VALUES (1, 1), (2000, 20000000)")
    database.close()
    with view(recording) as viewer:
        # The theme's own icon for this has gone from GNOME.
        icon = viewer.until(lambda sight: sight["verdict_icon"].description)
        assert (support.ROOT / f"gui/icons/{icon}.svg").exists()
        viewer.focus()
        check_scales_and_bands(viewer)
        check_flames(viewer)


def test_possible_growth_is_named(view):
    with view(write_late_gain("late")) as viewer:
        viewer.find("HtOverviewPage", "growth", "possibly")
        assert viewer.find("HtOverviewPage", "growth", "HtCell").text.startswith("remember")
        viewer.click(viewer.scroll_to("HtOverviewPage", "growth", "possibly"))
        viewer.until(lambda sight: any("remember" in text for text in sight["side_pane"].texts()))
        viewer.choose("costs", "Growth")
        viewer.find("HtSitesPage", "0 B of growth. Possible growth, not counted: 498 kB in remember")
        viewer.until(lambda sight: any(text.startswith("Possible growth: remember gained 498 kB from 7.50 s on")
                                       for text in sight["side_pane"].texts()))
        viewer.press("alt+2")
        viewer.until(lambda sight: any("No site grows for certain" in text for text in sight.texts()))


def test_a_small_dark_window_cuts_no_figure(view, demo_recording, monkeypatch):
    monkeypatch.setenv("PROBE_WIDE_ACCENT", "1")  # markup with such a colour raised a warning
    growing = support.report(demo_recording, "--by", "growth")["sites"][0]
    report = support.tool("report", "--by", "growth", demo_recording).stdout
    rate = re.search(growing["function"] + r".* ([\d.]+ \w?B/[sh])", report)[1]
    with view(demo_recording, dark=True) as viewer:
        viewer.find("HtOverviewPage", "growth", rate)
        viewer.resize(1024, 700)
        viewer.press("alt+4")
        viewer.click(viewer.until(lambda sight: next(
            (row[0] for row in sight["HtSitesPage"].rows() if row[0].text.startswith(growing["function"])), None)))
        viewer.find("GtkSourceView")
        for cost in "Unfreed", "Growth":
            viewer.choose("costs", cost)

            def all_fit(sight):
                table = sight["HtSitesPage"]["HtTable"]
                cells = table.rows()[0]
                return cost in table.table()[0] and table.x <= cells[0].x and (
                    cells[-1].x + cells[-1].width <= table.x + table.width)
            viewer.until(all_fit)
        assert any(text.startswith("No room for Over Time") for text in viewer.find("HtSitesPage").texts())
        viewer.until(lambda sight: any(text.startswith(f"It gained {rate} from") for text in sight.texts()))
        assert re.match(r"Live bytes, 0 to about \d.* MB, over ", viewer.find("HtCurvePage").texts()[0])


def test_processes_cpu_and_the_old_curve(view, demo_recording):
    program = Path(support.build("charts.c")).absolute()
    recording = support.record("bash", "-c", f"'{program}' one; '{program}' two; true", flags=["--cpu"])
    with view("--compare", demo_recording, recording) as viewer:
        wait_for(viewer, "chart", pattern=r" CPU: 0 to \d+%\.")
        assert "Before" in viewer.find("HtLegend").texts()
        viewer.focus()
        viewer.choose("stacking", "By Process")
        viewer.until(lambda sight: [band.split()[0] for band in bands(sight)[:2]] == ["charts"] * 2)
        viewer.click(viewer.find("processes"))
        rows = viewer.until(lambda sight: sight["GtkPopover"].table())
        assert rows[1]["Process"].startswith("bash ")
        children = [row for row in rows if row["Process"].startswith("charts ")]
        assert [row["Command Line"] for row in children] == ["charts one", "charts two"]
        assert all(re.fullmatch(r"[\d.]+ m?s", row["Lifetime"]) for row in children)
        viewer.press("Escape")
        wait_for_popover_to_close(viewer, "GtkPopover")


def test_a_capped_file_shows_where_its_events_begin(view):
    noisy = support.build("noisy.c", f"-I{support.ROOT}/data/include")
    with view(support.record(noisy, "300", flags=["--max-file-size", "10mb"])) as viewer:
        start = wait_for(viewer, "chart", pattern=r"No single events before (.*)\.$")[1]
        viewer.focus()
        viewer.press("alt+6")
        viewer.until(lambda sight: f"only from {start} on" in " ".join(sight["HtSizesPage"].texts()))
