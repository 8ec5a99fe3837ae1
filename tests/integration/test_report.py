"""`report` and the folded export, on a program whose figures are known."""
import os
import re
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

import support


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ledger")
    program = support.build("ledger.c", f"-I{support.ROOT}", output=folder / "ledger")
    return support.record(program, output=folder / "ledger.db")


def sites(recording, *flags):
    report = support.report(recording, "--top", "0", *flags)
    return {site["function"]: site["value"] for site in report["sites"]}


def time_of(recording, site):
    sql = f"SELECT max(time) FROM allocations WHERE site = '{site}'"
    return int(support.tool("sql", "--format", "csv", recording, sql).stdout.split()[1])


def test_json_has_the_totals_and_sites(ledger):
    report = support.report(ledger)
    assert report["schema"] == 1 and report["complete"] is True
    totals = report["totals"]
    assert (totals["peak"], totals["lost"], totals["unknown"]) == (210_300, 300, 0)
    assert totals["unfreed"] == totals["lost"] + totals["possible"] + totals["reachable"]
    assert [(site["function"], site["value"]) for site in report["sites"]] == [
        ("pool_take", 200_000), ("setup", 10_000), ("leak", 300)]

    setup = report["sites"][1]
    source = (support.PROGRAMS / "ledger.c").read_text().splitlines()
    assert setup["file"].endswith("ledger.c") and "setup's line" in source[setup["line"] - 1]
    assert [(frame["function"], frame["wrapper"]) for frame in setup["stack"][:3]] == [
        ("xmalloc", True), ("setup", False), ("main", False)]


@pytest.mark.parametrize("cost, site, value", [
    ("allocations", "churn", 500), ("allocated", "pool_take", 200_000), ("temporary", "churn", 500),
    ("unfreed", "setup", 10_000), ("lost", "leak", 300), ("reachable", "setup", 10_000),
    ("unfreed-blocks", "setup", 10)])
def test_each_cost_ranks_its_own_site_first(ledger, cost, site, value):
    report = support.report(ledger, "--by", cost, "--top", "1")
    assert [(entry["function"], entry["value"]) for entry in report["sites"]] == [(site, value)]
    assert sum(support.folded(ledger, cost).values()) == report["totals"][cost]


def test_the_overview_is_one_screen(ledger):
    for width in 80, 100:
        lines = support.tool("report", ledger, env={"COLUMNS": str(width)}).stdout.splitlines()
        assert len(lines) <= 60 and max(map(len, lines)) <= width
    text = "\n".join(lines)
    assert re.search(r"peak +210 kB", text) and re.search(r"lost +300 B", text)
    assert "← burst ×6 ← main\n" in text and "exit status 3" in text and "▲" in text
    assert re.findall(r"^([A-Z]\w+)  ", text, re.M) == [
        "Processes", "Peak", "Allocations", "Temporary", "Unfreed", "Lost"]


def test_colour_is_only_where_wanted(ledger):
    assert "\033" not in support.tool("report", ledger).stdout
    assert "\033[1m" in support.tool("report", ledger, env={"CLICOLOR_FORCE": "1", "NO_COLOR": ""}).stdout
    assert "\033" not in support.tool("report", ledger, env={"CLICOLOR_FORCE": "1", "NO_COLOR": "1"}).stdout


def test_a_wrapper_moves_the_blame_but_no_frame(ledger):
    assert sites(ledger, "--wrapper", "pool_*")["burst"] == 200_000
    assert sites(ledger, "--wrapper", "*/ledger.c").keys().isdisjoint({"setup", "burst", "main"})
    stack, = (stack for stack in support.folded(ledger, "peak", "--wrapper", "pool_*") if "burst" in stack)
    assert stack[stack.index("main"):] == ("main", *["burst"] * 6, "pool_take", "xmalloc")


def test_sites_see_through_the_standard_library():
    recording = support.record(support.build("containers.cpp"))
    found = sites(recording, "--by", "allocations")
    assert found["shop::index"] == 2000 and found["shop::Shelf<std::shared_ptr<int> >::stock"] == 18
    assert "shop::Shelf<>::stock" in support.tool("report", recording).stdout
    for name in "stock", "Shelf<>::stock", "shop::*::stock":
        assert support.report(recording, "--function", name)["totals"]["allocations"] == 18


def test_moments(ledger):
    after_setup, after_churn = (f"{time_of(ledger, site) + 20_000}us" for site in ("leak", "churn"))
    assert sites(ledger, "--at", after_setup) == sites(ledger, "--at", after_churn) == {
        "setup": 10_000, "leak": 300}
    assert sites(ledger, "--at", "peak") == sites(ledger)
    assert sites(ledger, "--at", "end") == sites(ledger, "--by", "unfreed")
    assert sites(ledger, "--at", "start") == {}

    middle = support.report(ledger, "--from", after_setup, "--to", after_churn)["totals"]
    assert (middle["allocations"], middle["unfreed"], middle["peak"], middle["lost"]) == (504, 0, 210_300, None)
    assert support.report(ledger, "--from", after_churn)["totals"]["peak"] < 50_000
    assert support.cost_under(ledger, "burst", "unfreed", "--from", after_setup, "--to", "peak") == 200_000
    assert support.report(ledger, "--from", "0%", "--to", "100%") == support.report(ledger) | {"peak_rss": None}


def test_filters(ledger):
    parent, child = support.report(ledger)["processes"]
    assert (child["parent"], child["status"], child["peak"]) == (parent["id"], 3, 30_000)
    assert sites(ledger, "--process", str(child["pid"])) == {"in_child": 30_000}
    assert sites(ledger, "--process", "ledger") == sites(ledger)
    assert sites(ledger, "--by", "unfreed", "--thread", "help*") == {"help": 7000}
    assert sites(ledger, "--by", "allocations", "--function", "xmalloc") == {"setup": 10, "pool_take": 4}
    assert sites(ledger, "--by", "allocations", "--site", "churn") == {"churn": 500}
    assert sites(ledger, "--by", "allocations", "--min-size", "1 kB", "--max-size", "7k") == {
        "setup": 10, "help": 1}
    assert sites(ledger, "--by", "allocations", "--module", "ledger")["churn"] == 500
    everything = sites(ledger, "--by", "allocations")
    assert sites(ledger, "--by", "allocations", "--file", "programs/ledger.c")["churn"] == 500
    assert sites(ledger, "--by", "allocations", "--search", "HUR") == {"churn": 500}
    assert {**sites(ledger, "--by", "allocations", "--hide", "churn"), "churn": 500} == everything
    assert not sites(ledger, "--by", "allocations", "--search", "HUR", "--hide", "none", "--hide", "churn")
    assert "has a source file 'none.c'" in support.tool("report", "--file", "none.c", ledger).stderr
    assert "has no module 'libnone'" in support.tool("report", "--module", "libnone", ledger).stderr
    helper, = (thread for thread in support.report(ledger, "--threads", "--by", "unfreed")["threads"]
               if thread["name"] == "helper")
    assert sites(ledger, "--by", "unfreed", "--thread", str(helper["tid"])) == {"help": helper["value"]}


def test_trees_and_callers_count_recursion_once(ledger):
    report = support.report(ledger, "--flat", "--callers", "burst")
    assert {entry["function"]: entry["value"] for entry in report["functions"]}["burst"] == 200_000
    assert (report["inclusive"], report["self"]) == (200_000, 0)
    assert {entry["function"]: entry["value"] for entry in report["callers"]} == {
        "main": 200_000, "burst": 200_000}
    assert [entry["value"] for entry in report["lines"]] == [200_000, 200_000]

    tree = support.report(ledger, "--bottom-up", "--depth", "3", "--threshold", "10%")["tree"]
    assert [(node["function"], node["parent"]) for node in tree] == [
        ("pool_take", None), ("burst", 0), ("main", 1)]
    assert re.search(r"200 kB +95% +├ burst.*\n.*200 kB +│ pool_take.*\n.*└ setup",
                     support.tool("report", "--tree", ledger).stdout)


def test_histograms(ledger):
    report = support.report(ledger, "--histogram", "--site", "pool_take")
    assert report["sizes"] == [{"up_to": 65536, "blocks": 4, "bytes": 200_000, "top_site": "pool_take"}]
    assert [bar["under_us"] >= 100_000 for bar in report["lifetimes"]] == [True]
    assert sites(ledger, "--by", "short-lived")["churn"] >= 490
    assert re.search(r"≤ 32 B +500 .* 100% churn", support.tool("report", "--histogram", ledger).stdout)


def edited(recording, *statements):
    shutil.copy(recording, "edited.db")
    with sqlite3.connect("edited.db") as db:
        for statement in statements:
            db.execute(statement)
    db.close()
    return "edited.db"


def test_what_is_not_known_is_not_zero(ledger):
    unscanned = edited(ledger, "DELETE FROM scans", "DELETE FROM leaks")
    totals = support.report(unscanned)["totals"]
    assert totals["lost"] is None and totals["unknown"] == totals["unfreed"]
    assert re.search(r"lost +not scanned", support.tool("report", unscanned).stdout)
    failed = support.tool("export", "--format", "folded", "--cost", "lost", unscanned, status=1)
    assert "no process was scanned" in failed.stderr

    imported = edited(ledger, "UPDATE run SET source = 'massif', known_costs = 'unfreed'")
    assert support.report(imported)["totals"]["allocations"] is None
    assert re.search(r"allocations +absent", support.tool("report", imported).stdout)


def test_names_stay_text(ledger):
    name = b"::error::a;b\x1b[2J\n\xff\x1f##[x] 12"
    odd = edited(ledger, f"UPDATE functions SET name = CAST(x'{name.hex()}' AS TEXT) WHERE name = 'setup'",
                 f"UPDATE run SET command = CAST(x'{name.hex()}' AS TEXT)")
    for command in (["report"], ["report", "--tree", "--flat", "--histogram"], ["report", "--format", "json"],
                    ["export", "--format", "folded"], ["diff", ledger], ["sql", odd, "SELECT * FROM stacks"]):
        words = [support.TOOL, *command, *([] if odd in command else [odd])]
        text = subprocess.run(words, capture_output=True, check=True).stdout.decode()
        assert "error::a" in text and not re.search(r"[\0-\t\v-\x1f]|##\[|^\s*::", text, re.M)
    assert support.report(odd)["command"] == name.decode(errors="replace")
    assert len(support.folded(odd, "peak")) == len(support.folded(ledger, "peak"))


@pytest.mark.parametrize("flags, message", [
    (["--by", "size"], "--by takes peak, allocations"), (["--by", "leaked"], "ambiguous"),
    (["--top", "-1"], "--top takes a whole number"), (["--at", "noon"], "'noon' is not a time"),
    (["--at", "1h"], "is after the end"), (["--at", "1ms", "--to", "2ms"], "either --at"),
    (["--from", "90%", "--to", "10%"], "before it begins"), (["--min-size", "1,5k"], "comma"),
    (["--process", "cat"], "it has ledger"), (["--thread", "none"], "helper"),
    (["--at", "mark:ready"], "it has none"), (["--min-size", "1.000"], "the point in '1.000' is ambiguous"),
    (["--colour"], "report --help"), (["other.db"], "but also got")])
def test_bad_usage_names_its_cause(ledger, flags, message):
    failed = support.tool("report", *flags, ledger, status=2)
    assert message in failed.stderr and failed.stdout == ""


def test_export_overwrites_no_recording(ledger):
    shutil.copy(ledger, "copy.db")
    assert "would be lost" in support.tool("export", "--format", "folded", "-o", "copy.db", ledger, status=1).stderr
    assert support.report("copy.db")["complete"]
    assert "No space" in support.tool("export", "--format", "folded", "-o", "/dev/full", ledger, status=1).stderr


def test_help_and_version():
    assert re.fullmatch(r"heaptrack-c \d+\.\d+\.\d+\n", support.tool("--version").stdout)
    for command in re.findall(r"^  (\w+)  ", support.tool("--help").stdout, re.M):
        assert "Examples:" in support.tool("help", command, env={"LC_ALL": "C"}).stdout


def test_an_unfinished_file_is_read_and_said_to_be_incomplete(ledger):
    script = "x=$(seq 1000); echo $$ > pid; read line"
    with subprocess.Popen([support.TOOL, "-q", "-o", "live.db", "sh", "-c", script],
                          stdin=subprocess.PIPE) as recorder:
        support.wait_until(lambda: "3 processes" in support.tool("report", "live.db", status=None).stdout)
        said = support.tool("report", "live.db").stdout
        assert "still running" in said and "Incomplete: it is still being recorded" in said
        report = support.report("live.db")
        assert (report["complete"], report["live"]) == (False, True)
        os.kill(recorder.pid, signal.SIGKILL)

    for _ in "with its shared memory file", "without":
        report = support.report("live.db")
        assert report["complete"] is False and report["totals"]["allocations"] > 0
        assert not report["live"] and "was stopped" in report["problem"]
        done = support.tool("report", "live.db")
        assert (done.stdout + done.stderr).lower().count("incomplete") == 1
        assert "live.db is incomplete" in support.tool("report", "--process", "none", "live.db", status=None).stderr
        for command in (["report", "--format", "json", "live.db"], ["export", "--format", "folded", "live.db"],
                        ["diff", ledger, "live.db"], ["sql", "live.db", "SELECT count(*) FROM allocations"]):
            assert "live.db is incomplete" in support.tool(*command).stderr
        if os.path.exists("live.db-shm"):
            os.remove("live.db-shm")


def test_a_bottom_up_tree_ends_at_main(ledger):
    assert "_start" in support.tool("report", "--tree", "--site", "setup", ledger).stdout
    assert support.tool("report", "--bottom-up", "--site", "setup", ledger).stdout.split()[-2] == "main"


def test_one_reason_is_given_once_for_many_processes():
    static = support.build("leaky.c", "-static")
    recording = support.record("bash", "-c", f"for i in 1 2 3 4; do {static}; done; :")
    reasons = re.findall(r"^  \d+ (?:was|and) .*", support.tool("report", "--processes", recording).stdout, re.M)
    assert len(reasons) == 1 and "and 3 more were not recorded: it is statically linked" in reasons[0]
    warnings = support.tool("report", "--process", "leaky", recording).stderr.splitlines()
    assert len(warnings) == 2 and "4 of these processes were not recorded" in warnings[1]


def test_one_function_in_two_libraries_is_told_apart():
    Path("part.c").write_text("#include <stdlib.h>\nstatic void *volatile block;\n"
                              "__attribute__((constructor)) static void part(void) { block = malloc(9); block = 0; }")
    Path("host.c").write_text("int main(void) {}")
    libraries = [support.build(Path("part.c").absolute(), "-shared", "-fPIC", output=f"lib{n}.so") for n in "ab"]
    host = support.build(Path("host.c").absolute(), "-Wl,--no-as-needed", *libraries)
    recording = support.record(host)
    sites = support.tool("report", "--by", "unfreed", recording).stdout
    leaks = support.tool("check", "--fail-on", "unfreed", recording, status=23).stdout
    for library in libraries:
        assert f"part.c:3 in {library.name}" in sites and f"by malloc, from {library.name}" in leaks


def test_names_as_people_type_them(ledger):
    assert sites(ledger, "--function", " setup() ", "--process", "ledger ") == {"setup": 10_000}
    assert support.tool("report", "--wrapper", " pool_* ", "--wrapper", "*/ledger.c", ledger).stderr == ""
    assert "matches nothing" in support.tool("report", "--wrapper", "pool_take,setup", ledger).stderr
