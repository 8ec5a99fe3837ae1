"""From a finding to its cause: holders, cycles, all stacks, the menu, filters and comparisons."""
import shlex
from pathlib import Path

import pytest

import support
from test_pages import column, sites, size

pytestmark = pytest.mark.unsanitized


def names(table):
    return [row[0].text for row in table.rows()]


def pick(viewer, table, start, item=None):
    """Clicks the row that begins so, and then that item of its menu."""
    cell = viewer.until(lambda sight: [row[0] for row in sight[table].rows() if row[0].text.startswith(start)])[0]
    viewer.click(cell, button=3 if item else 1)
    if item:
        viewer.pick(item)


def test_holders_stacks_the_menu_and_the_way_back(view):
    recording = support.record(support.build("registry.cpp"), "300", flags=["--inspect"])
    root = support.report(recording, "--holders")["holders"][0]
    with view(recording) as viewer:
        assert viewer.find("rss_heading").text.startswith("RSS: ") and viewer.find("file_name").text == "run.db"
        viewer.focus()
        viewer.press("alt+7")
        first = viewer.until(lambda sight: sight["HtHoldersPage"].table())[0]
        assert first["Holder"].startswith(root["name"])
        assert (first["Held"], first["Retained"]) == (size(root["value"]), size(root["retained"]))

        viewer.press("alt+4")
        pick(viewer, "HtSitesPage", "Connection::Connection")
        assert viewer.find("side_pane", "holder").text.startswith("Held by `registry`")
        fold, site = viewer.until(lambda sight: names(sight["frames"]))[:2]
        assert fold.split()[1] == "wrappers" and site.startswith("Connection::Connection")
        viewer.click(viewer.find("side_pane", "Held By"))
        assert viewer.until(lambda sight: names(sight["HtHeldByPage"]))[0].startswith("registry")
        viewer.click(viewer.find("side_pane", "All Stacks"))
        top = viewer.until(lambda sight: sight["HtStacksPage"].table())[0]
        assert top["Cost"] == size(max(sites(recording, "peak").values()))
        viewer.press("alt+5")
        viewer.until(lambda sight: sight["HtCallsPage"] and not sight.all("side_pane"))
        viewer.press("alt+Left")
        viewer.find("side_pane", "Connection::Connection")

        pick(viewer, "HtSitesPage", "share", "Hide Its Stacks")
        viewer.until(lambda sight: sight["Hidden: share"] and "share" not in column(sight["HtSitesPage"], "Peak"))
        pick(viewer, "HtSitesPage", "serve", "Copy as Command")
        viewer.find("Command copied")
        words = shlex.split(viewer.clipboard())
        assert words[:-1] == "heaptrack-c report --by peak --site serve --hide share".split()
        assert "80.0 kB" in support.tool(*words[1:]).stdout
        viewer.click(viewer.find("Hidden: share"))
        pick(viewer, "HtSitesPage", "share", "Treat as Wrapper")
        viewer.until(lambda sight: sight["Wrapper: share"] and column(sight["HtSitesPage"], "Peak")["main"])


def test_a_cycle_is_one_leak_and_a_comparison_can_be_swapped(view):
    program = support.build("shared_cycles.cpp")
    old, new = (support.record(program, how, output=f"{how}.db", flags=["--clear"]) for how in ("w", "ss"))
    assert support.tool("check", new, status=23).stdout.count(" cycles: ") == 1
    with view("--compare", old, new) as viewer:
        largest, = viewer.until(lambda sight: sight["leaks"].all("GtkListBoxRow"))
        assert size(support.report(new)["totals"]["lost"]) in largest.texts()
        viewer.focus()
        viewer.click(largest)
        assert viewer.find("side_pane", "cycle").text.count("→") == 1
        rows = viewer.until(lambda sight: sight["HtLeaksPage"].table())
        assert [row["Kind"] for row in rows] == ["Lost cycle", "Indirectly lost", "Indirectly lost"]
        assert sorted(rows[0]["Site"].split(" ↔ ")) == ["Connection", "Session"]
        viewer.click(viewer.find("HtLeaksPage").rows()[0][0], button=3)
        viewer.find("GtkPopoverMenu")
        viewer.press("Escape")
        viewer.until(lambda sight: not sight.all("GtkPopoverMenu"))
        viewer.focus()
        viewer.press("ctrl+c")
        viewer.find("Leak copied")

        viewer.click(viewer.find("List Changes"))
        viewer.until(lambda sight: names(sight["HtChangesPage"])[:1] == ["New leaks"])
        viewer.click(viewer.find("Swap"))
        viewer.until(lambda sight: names(sight["HtChangesPage"])[:1] == ["Fixed leaks"])
        assert viewer.find("HtChangesPage").table()[0]["Percent"] == "gone"


def test_record_with_variables_then_mark_scan_stop_and_export(view):
    Path("idle.c").write_text("#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
                              'int main(void) { puts(getenv("WORD")); fflush(stdout); sleep(60); }')
    program = support.build(Path("idle.c").absolute())
    with view() as viewer:
        viewer.find("HtWindow")
        viewer.focus()
        viewer.press("ctrl+n")
        viewer.find("HtRecordDialog")
        viewer.focus("Record a Program")
        viewer.type(f"WORD=hello '{program}'")
        viewer.press("Return")
        viewer.find("totals")
        viewer.focus()
        recording, = Path().glob("heaptrack.*.db")
        support.wait_until(lambda: recording.with_suffix(".log").read_text() == "hello\n")
        viewer.click(viewer.find("Mark"))
        support.wait_until(lambda: support.query(recording, "SELECT name FROM marks") == [("mark-1",)])
        viewer.click(viewer.find("Scan Now"))
        viewer.find("rss_heading")
        viewer.click(viewer.find("stop_run"))
        viewer.until(lambda sight: not sight.all("run_notice") and sight["verdict"]["No leaks"])

        viewer.click(viewer.find("Main Menu"))
        viewer.pick("Export")
        viewer.click(viewer.until(lambda sight: [w for w in sight.walk() if (w.text or "").startswith("folded:")])[0])
        viewer.choose_file("Export the Selection", Path("out.folded").absolute())
        support.wait_until(Path("out.folded").exists)
        viewer.find("totals")
        assert Path("out.folded").read_text() == support.tool("export", "--format", "folded", recording).stdout
        viewer.click(viewer.find("Main Menu"))
        viewer.pick("Record Again")
        viewer.until(lambda sight: not sight.all("GtkPopoverMenu"))
        viewer.click(viewer.find("stop_run"))
        viewer.until(lambda sight: sight["totals"] and not sight.all("run_notice"))
        assert len(list(Path().glob("heaptrack.*.db"))) == 2
        viewer.click(viewer.find("Main Menu"))
        viewer.pick("The Program’s Output")
        viewer.find("GtkTextView")


def test_estimates_cpu_time_a_size_filter_and_the_remembered_size(view):
    recording = support.record(support.BUILD / "demo", flags=["--sample", "--sample-interval", "4kB", "--cpu"])
    with view(recording) as viewer:
        assert "CPU Time" in viewer.find("totals").texts()
        viewer.focus()
        viewer.press("alt+4")
        assert viewer.until(lambda sight: sight["HtSitesPage"].table())[0]["Error"].startswith("±")
        viewer.press("ctrl+f")
        viewer.click(viewer.find("Filters"))
        viewer.click(viewer.until(lambda sight: sight["GtkPopover"].all("GtkEntry"))[4])
        viewer.type("100kB")
        viewer.click(viewer.find("Apply"))
        viewer.find("At least: 100 kB")
        assert "blocks from 100 kB" in viewer.find("HtSitesPage", "scope").text
        viewer.resize(1100, 720)
    with view() as viewer:
        viewer.until(lambda sight: abs(sight["HtWindow"].width - 1100) <= 20)
