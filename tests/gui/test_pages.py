"""The pages follow the timeline and each other, and show the figures that the command line gives."""
import json
import re

import pytest

import support

pytestmark = pytest.mark.unsanitized

ROW_HEIGHT = 20  # of the flame graph
DEMO_SOURCE = (support.ROOT / "data/demo/demo.c").read_text().splitlines()


def size(count):
    """A size as both front ends write it."""
    for unit in "B", "kB", "MB", "GB":
        if count < 999.5:
            decimals = 0 if unit == "B" or count >= 99.95 else 1 if count >= 9.995 else 2
            return f"{count:.{decimals}f} {unit}"
        count /= 1000


def sites(recording, cost, *flags):
    return {site["function"]: site["value"] for site in support.report(recording, "--by", cost, *flags)["sites"]}


def column(page, title):
    """A column of the page's table, by function."""
    return {next(iter(row.values())).split()[0]: row[title] for row in page.table()}


def show(viewer, number, page):
    viewer.press(f"alt+{number}")
    return viewer.until(lambda sight: sight[page]["heading"].text and sight[page])


def wait_for_text(viewer, *names, pattern):
    def match(widget):
        for name in names:
            widget = widget[name]
        return re.search(pattern, widget.text or widget.description or "")
    return viewer.until(match)


def test_the_overview_has_the_totals_and_leads_to_the_findings(view, demo_recording):
    totals = support.report(demo_recording)["totals"]
    with view(demo_recording) as viewer:
        cards = {card.texts()[0]: card.texts()[1] for card in viewer.find("totals").children}
        assert cards == {
            "Peak": size(totals["peak"]), "Allocations": f"{totals['allocations']:,}",
            "Allocated": size(totals["allocated"]), "Temporary": f"{totals['temporary']:,}",
            "Unfreed": size(totals["unfreed"]), "Lost": size(totals["lost"])}
        assert "exit status 0" in viewer.find("facts").text
        assert viewer.find("verdict").texts()[0].startswith(f"{size(totals['lost'])} lost in ")
        viewer.focus()
        viewer.click(viewer.find("allocations", "HtCell"))
        busiest, count = next(iter(sites(demo_recording, "allocations").items()))
        wait_for_text(viewer, "side_pane", "figure", pattern=f"^{count:,} allocations")
        assert viewer.find("side_pane", "name").text == busiest
        assert list(column(viewer.find("HtSitesPage"), "Allocations").items())[0] == (busiest, f"{count:,}")


def test_sites_sort_and_follow_the_timeline(view, demo_recording):
    with view(demo_recording) as viewer:
        viewer.find("totals")
        viewer.focus()
        page = show(viewer, 4, "HtSitesPage")
        for cost in "peak", "growth", "lost", "allocated", "unfreed":
            shown = {name: text for name, text in column(page, cost.title()).items() if text != "0 B"}
            assert shown == {name: size(value) for name, value in sites(demo_recording, cost).items()}

        allocated = list(sites(demo_recording, "allocated"))
        for across, order in (0.2, allocated), (0.8, allocated[::-1]):  # apart, or it is a double click
            viewer.click(viewer.find("HtSitesPage", "HtTable", "Allocated"), across)
            viewer.until(lambda sight: list(column(sight["HtSitesPage"], "Allocated")) == order)

        viewer.drag(viewer.find("chart"), 0.3, 0.5)
        wait_for_text(viewer, "HtSitesPage", "scope", pattern="^From .* to ")
        times = re.fullmatch("From (.*) to (.*)", viewer.find("times").text)
        shown = int(column(viewer.find("HtSitesPage"), "Allocations")["parse_headers"].replace(",", ""))
        # The times are shown to three digits, so the true ones lie within half a percent of them.
        start, end = (float(t.split()[0]) * (1000 if t.endswith("ms") else 1e6) for t in times.groups())
        least, most = (sites(demo_recording, "allocations", "--from", f"{int(start * (1 + slack))}us",
                             "--to", f"{int(end * (1 - slack))}us")["parse_headers"] for slack in (0.005, -0.005))
        assert least <= shown <= most < sites(demo_recording, "allocations")["parse_headers"]
        assert set(column(viewer.find("HtSitesPage"), "Lost").values()) == {"—"}

        viewer.press("ctrl+k")
        wait_for_text(viewer, "HtSitesPage", "scope", pattern="^At the peak")
        live = sites(demo_recording, "allocations", "--at", "peak")
        assert column(viewer.find("HtSitesPage"), "Allocations") == {name: f"{n:,}" for name, n in live.items()}
        viewer.press("Escape")
        wait_for_text(viewer, "HtSitesPage", "scope", pattern="^Whole run")


def test_the_flame_graph_zooms_and_totals_a_search(view, demo_recording):
    stacks = support.folded(demo_recording, "peak")
    heaviest = max(stacks, key=stacks.get)
    total, own = size(sum(stacks.values())), size(support.cost_under(demo_recording, "stitch_panorama", "peak"))
    with view(demo_recording) as viewer:
        viewer.find("totals")
        viewer.focus()
        assert show(viewer, 2, "HtFlamesPage")["heading"].text == f"{total} held at the peak"
        row = heaviest.index("stitch_panorama") + 1
        viewer.click(viewer.find("graph"), 0.1, row * ROW_HEIGHT + 8)
        wait_for_text(viewer, "HtFlamesPage", "heading", pattern=f"^Zoomed to {own} of {total}")
        assert not viewer.find("HtWindow").all("side_pane")
        viewer.press("F9")
        wait_for_text(viewer, "side_pane", "figure", pattern=f"^{own} held at the peak")

        viewer.press("BackSpace")
        wait_for_text(viewer, "side_pane", "name", pattern="^serve$")
        viewer.press("Down", "Right", "Return")
        other = size(support.cost_under(demo_recording, "remember_visit", "peak"))
        wait_for_text(viewer, "HtFlamesPage", "heading", pattern=f"^Zoomed to {other} of")
        viewer.press("Escape")
        wait_for_text(viewer, "HtFlamesPage", "heading", pattern=f"^{total} held")

        viewer.press("ctrl+f")
        viewer.type("PANORAMA")
        wait_for_text(viewer, "HtFlamesPage", "scope", pattern=f"^“PANORAMA” matches {own} ")
        assert list(column(show(viewer, 4, "HtSitesPage"), "Peak")) == ["stitch_panorama"]


def test_a_leak_shows_its_source_and_gives_a_rule_that_suppresses_it(view, demo_recording, tmp_path):
    leaks = json.loads(support.tool("check", "--format", "json", demo_recording, status=23).stdout)["leaks"]
    line = next(site["line"] for site in support.report(demo_recording, "--by", "lost")["sites"])
    with view(demo_recording) as viewer:
        viewer.find("totals")
        viewer.focus()
        page = show(viewer, 3, "HtLeaksPage")
        first = page.table()[0]
        assert (first["Site"], first["Kind"]) == (f"open_session demo.c:{line}", "Lost")
        assert (first["Bytes"], first["Blocks"]) == (size(leaks[0]["bytes"]), str(leaks[0]["blocks"]))
        viewer.click(page.rows()[0][0])
        assert viewer.find("side_pane", "GtkSourceView").text == DEMO_SOURCE[line - 1]
        viewer.click(next(row[0] for row in viewer.find("frames").rows() if row[0].text.startswith("serve ")))
        wait_for_text(viewer, "side_pane", "GtkSourceView", pattern=r"= open_session\(\)")

        viewer.click(viewer.find("HtLeaksPage").rows()[0][0], button=3)
        viewer.pick("Copy as Suppression Rule")
        viewer.find("Suppression rule copied")
        (tmp_path / "rules.supp").write_text(viewer.clipboard())
        support.tool("check", "--suppressions", "rules.supp", demo_recording)
        viewer.click(viewer.find("HtLeaksPage", "Options"))
        viewer.pick("Load Suppressions…")
        viewer.choose_file("Load Suppressions", tmp_path / "rules.supp")
        wait_for_text(viewer, "HtLeaksPage", "heading", pattern="^No leaks$")
        viewer.click(viewer.find("HtLeaksPage", "Show"))
        viewer.pick("Suppressed Leaks")
        viewer.until(lambda sight: any(row["Kind"].startswith("Suppressed") for row in sight["HtLeaksPage"].table()))
        viewer.click(viewer.find("AdwViewSwitcher", "Overview"))
        viewer.find("leaks", "All that is lost is suppressed")


def test_call_trees_and_histograms(view, demo_recording):
    def under(function):
        return size(support.cost_under(demo_recording, function, "peak"))

    with view(demo_recording, dark=True) as viewer:
        viewer.find("totals")
        viewer.focus()
        page = show(viewer, 5, "HtCallsPage")
        assert column(page, "Inclusive")["serve"] == under("serve")
        assert "open_session" not in column(page, "Inclusive")
        viewer.click([row[0] for row in page.rows() if row[0].text == "Smaller calls…"][0], 0.05)
        assert viewer.until(lambda sight: column(sight["tree"], "Inclusive")["open_session"]) == under("open_session")
        names = [row[0].text.split()[0] for row in viewer.find("tree").rows()]
        assert names.count("serve") == 1
        viewer.click(viewer.find("tree").rows()[names.index("open_session")][0])
        viewer.press("Left", "Return")  # goes to its caller, and closes that
        viewer.until(lambda sight: "open_session" not in column(sight["tree"], "Inclusive"))

        viewer.choose("mode", "Bottom-Up")
        viewer.until(lambda sight: next(iter(column(sight["tree"], "Inclusive"))) == "stitch_panorama")
        viewer.choose("mode", "Callers and Callees")
        viewer.click(viewer.find("functions", "serve demo"))
        callers, callees = viewer.until(lambda sight: sight["HtNeighboursPage"].all("HtTable"))
        assert column(callers, "Inclusive") == {"main": under("serve")}
        assert column(callees, "Inclusive")["remember_visit"] == under("remember_visit")

        page = show(viewer, 6, "HtSizesPage")
        low, high = re.search(r"of (\d+) to (\d+) bytes", page["heading"].text).groups()
        behind = sites(demo_recording, "allocations", "--min-size", low, "--max-size", high)
        assert column(page, "Blocks") == {name: f"{count:,}" for name, count in behind.items()}
        viewer.choose("subject", "Lifetimes")
        wait_for_text(viewer, "HtSizesPage", "heading", pattern="blocks that lived")


def test_a_process_filter_and_a_comparison(view, demo_recording):
    demo = support.BUILD / "demo"
    twice = support.record("sh", "-c", f"'{demo}' & '{demo}'; wait")
    once = sites(demo_recording, "allocations")["parse_headers"]
    with view("--compare", demo_recording, twice) as viewer:
        viewer.find("Stop Comparing")
        viewer.focus()
        viewer.click(viewer.find("totals", "Allocations"))
        viewer.find("HtFlamesPage", "graph")
        page = show(viewer, 4, "HtSitesPage")
        assert [column(page, title)["parse_headers"] for title in ("Before", "Allocations", "Change")] == [
            f"{once:,}", f"{2 * once:,}", f"+{once:,}"]
        pid = support.query(twice, "SELECT max(pid) FROM processes WHERE executable LIKE '%/demo'")[0][0]
        viewer.choose("processes", f"demo {pid}")
        wait_for_text(viewer, "HtSitesPage", "scope", pattern=rf"process demo \({pid}\)")
        assert column(viewer.find("HtSitesPage"), "Change")["parse_headers"] == "0"
        viewer.click(viewer.find("Stop Comparing"))
        viewer.until(lambda sight: not sight["HtSitesPage"].all("Change"))


def test_threads_are_listed_largest_first_and_found_by_typing(view):
    recording = support.record(support.build("workers.c"))
    tids = dict(support.query(recording, "SELECT name, tid FROM threads"))
    with view(recording) as viewer:
        viewer.find("totals")
        viewer.focus()
        viewer.click(viewer.find("threads"))
        rows = viewer.until(lambda sight: sight["GtkPopover"].table())
        assert rows[0]["Thread"] == "All Threads"
        assert rows[1] == {"Thread": f"worker-30 {tids['worker-30']}", "Allocated": "30.0 MB", "Allocations": "30"}
        viewer.type("ER-7")
        viewer.until(lambda sight: list(column(sight["GtkPopover"], "Allocations")) == ["worker-7"])
        viewer.press("Return")
        wait_for_text(viewer, "HtOverviewPage", "scope", pattern=rf"thread worker-7 \({tids['worker-7']}\)")
        assert viewer.find("totals").children[2].texts()[:2] == ["Allocated", "7.00 MB"]


def test_the_overview_names_the_sites_that_the_report_does(view, tmp_path):
    (tmp_path / "uneven.c").write_text("#include <stdlib.h>\nvoid *volatile slot;\n" + "".join(
        f"__attribute__((noipa)) void {name}(void) {{ slot = malloc({amount}); }}\n"
        for name, amount in (("large", 900_000), ("small", 90_000), ("negligible", 900)))
        + "int main(void) { large(); small(); negligible(); }")
    recording = support.record(support.build(tmp_path / "uneven.c"))
    section = support.tool("report", recording).stdout.partition("\nPeak")[2].partition("\n\n")[0]
    assert "small" in section and "negligible" not in section
    with view(recording) as viewer:
        cells = viewer.until(lambda sight: sight["peak"].all("HtCell"))
        assert [cell.text.split()[0] for cell in cells] == ["large", "small"]


def test_the_overview_says_what_was_imported(view, tmp_path):
    (tmp_path / "heap.massif").write_text("cmd: ./app\ntime_unit: ms\nsnapshot=0\ntime=1\nmem_heap_B=700\n"
                                          "mem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=empty\n")
    assert "imported from massif" in support.tool("report", "heap.massif").stdout
    with view("heap.massif") as viewer:
        viewer.until(lambda sight: "imported from massif" in sight["facts"].text)
