"""Inspections, and what `report`, `diff` and SQL say of holders."""
import contextlib
import json
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

from servers import serving
from support import TOOL, build, query, record, report, run, tool, wait_until

BUFFER = 4096
# Growth goes by the clock, so a run that must show it is much longer than any stall of a busy machine.
SLOWLY = "1000", "1500"
NOT_LOST = "reachable + (SELECT total(bytes) FROM leaks WHERE leaks.scan = scans.id AND kind = 'possible')"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build("registry.cpp", output=tmp_path_factory.mktemp("registry") / "registry")


@pytest.fixture(scope="module")
def inspected(program):
    return record(program, *SLOWLY, output=program.with_suffix(".db"), flags=["--inspect"])


def holders(recording, *flags):
    return report(recording, "--holders", *flags)["holders"]


def roots(recording, *flags):
    return {holder["name"]: holder for holder in holders(recording, *flags) if holder["parent"] is None}


@pytest.mark.unsanitized
def test_two_maps_share_one_site(inspected):
    found = roots(inspected, "--site", "Connection::Connection")
    assert {name: root["value"] for name, root in found.items()} == {"registry": 900 * BUFFER, "idle": 100 * BUFFER}
    assert (found["registry"]["kind"], Path(found["registry"]["file"]).name) == ("global", "registry.cpp")
    line = Path(found["registry"]["file"]).read_text().splitlines()[found["registry"]["line"] - 1]
    assert line.endswith(" registry;")


@pytest.mark.parametrize("compiler", [["g++", "-O0"], ["g++", "-O2", "-gsplit-dwarf"], ["clang++", "-O2"]],
                         ids=" ".join)
def test_the_path_names_members_and_classes(compiler):
    run(*compiler, "-g", "-pthread", Path(__file__).parent.parent / "programs" / "registry.cpp", "-o", "registry")
    recording = record("./registry", "100", flags=["--inspect"])
    path = [(holder["name"], holder.get("function"), holder["blocks"], holder["parent"])
            for holder in holders(recording)[:4]]
    assert path == [("registry", None, 270, None), (None, "main", 90, 0), ("Connection", "make_connection", 90, 1),
                    (None, "Connection::Connection", 90, 2)]
    assert roots(recording)["server.log.lines"]["retained"] > 100000


def test_each_kind_of_root_and_what_it_retains(inspected):
    found = {(root["kind"], root["value"], root["retained"]): name for name, root in roots(inspected).items()}
    assert found["thread", 80000, 80000].startswith("thread worker in serve")
    assert found["mapping", 60000, 60000] == "anonymous memory"
    assert found["global", 100000, 0] in ("first_sharer", "second_sharer")
    _, shared, held = holders(inspected, "--site", "share")
    assert (shared["retained"], held["retained"]) == (100000, 30000)


def test_the_roots_sum_to_what_was_reachable(inspected):
    result = report(inspected, "--holders")
    assert query(inspected, f"SELECT {NOT_LOST} FROM scans WHERE time = ? AND NOT final", result["scan_us"]) == [
        (sum(holder["value"] for holder in result["holders"] if holder["parent"] is None),)]
    answer = tool("sql", "--format", "csv", inspected,
                  f"SELECT count(*), sum(held = {NOT_LOST}) FROM (SELECT scan, "
                  "sum(value) AS held FROM holders WHERE parent IS NULL GROUP BY scan) JOIN scans ON id = scan").stdout
    count, agreeing = answer.splitlines()[1].split(",")
    assert count == agreeing and int(count) >= 2


@pytest.mark.unsanitized
def test_the_default_report_says_who_holds_or_how_to_find_out(inspected, program):
    text = tool("report", inspected, env={"COLUMNS": "120"}).stdout
    for section in "Peak", "Growth":
        assert "held by `registry` (90%, registry.cpp:" in text.split(f"\n{section} ")[1].split("\n\n")[0]
    plain = record(program, *SLOWLY)
    assert "record with --inspect" in tool("report", plain).stdout
    done = tool("report", "--holders", plain, status=1)
    assert "--inspect" in done.stderr and not done.stdout
    assert "leave out --by" in tool("report", "--holders", "--by", "allocations", inspected, status=2).stderr


def test_moments_and_ranges_choose_the_nearest_inspections(inspected):
    times = [time for time, in query(inspected, "SELECT time FROM scans WHERE NOT final")]
    assert report(inspected, "--holders", "--at", f"{times[0] + 1}us")["scan_us"] == times[0]
    before = roots(inspected, "--at", "start").get("registry", {"value": 0})
    grown = holders(inspected, "--from", "start", "--to", "end")[0]
    assert (grown["name"], grown["old"], grown["value"]) == ("registry", before["value"], grown["new"] - grown["old"])
    assert "both ends" in tool("report", "--holders", "--from", "0s", "--to", "1us", inspected, status=1).stderr


def test_diff_shows_which_holders_grew(inspected, program):
    fewer = record(program, "500", flags=["--inspect"])
    changes = json.loads(tool("diff", "--format", "json", "--site", "Connection::Connection", fewer, inspected).stdout)
    assert [(holder["name"], holder["value"]) for holder in changes["holders"] if holder["parent"] is None] == [
        ("registry", 450 * BUFFER), ("idle", 50 * BUFFER)]
    assert "No holder has changed" in tool("diff", inspected, inspected).stdout
    assert "--inspect" in tool("diff", "--holders", record(program, "1"), inspected, status=1).stderr


def test_a_raw_recording_has_them_too(program):
    tool("-q", "--raw", "--inspect", "-o", "run.raw.zst", program, "100")
    tool("import", "run.raw.zst")
    assert roots("run.db", "--site", "Connection::Connection")["registry"]["value"] == 90 * BUFFER


def test_each_lasting_peak_is_seen_and_no_contents_are_kept():
    peaks = [1_000_000, 1_300_000, 1_600_000, 9_000_000]
    with serving(TOOL, "-q", "--inspect", "-o", "run.db", build("plateaus.c"), *map(str, peaks)) as server:
        for peak in peaks:
            seen = f"SELECT 'seen' AS answer FROM scans WHERE 3 * reachable >= 2 * {peak}"
            wait_until(lambda: "seen" in tool("sql", "run.db", seen, status=None).stdout)
            if peak != peaks[-1]:
                server.ask("")
    assert holders("run.db")[0]["name"] == "list" and len(holders("run.db", "--site", "main")) == 2
    assert b"secret-42" not in Path("run.db").read_bytes()


def built(source):
    Path("program.c").write_text("#include <signal.h>\n#include <stdlib.h>\n#include <string.h>\n" + source)
    return build(Path("program.c").absolute())


def test_lost_blocks_are_not_credited_to_the_holder_of_the_rest():
    recording = record(built("""void *volatile recent[100];
        int main(void) { for (int i = 0; i < 10000; i++) recent[i % 100] = calloc(1, 1000); }"""), flags=["--inspect"])
    assert "held by nothing (lost)" in tool("report", recording).stdout
    result = report(recording, "--holders", "--at", "end")
    assert (result["holders"][0]["value"], result["scan_lost"]) == (100_000, 9_900_000)


@pytest.mark.unsanitized
def test_the_hint_for_lost_blocks_names_the_step_that_is_missing():
    program = built("""#include <poll.h>
        void *volatile recent;
        int main(void) { while (!poll(&(struct pollfd){0, POLLIN}, 1, 10)) recent = calloc(1, 10000); }""")

    def said():
        return " ".join(tool("report", "--holders", "run.db", status=None).stdout.split())

    with subprocess.Popen([TOOL, "-q", "--inspect", "-o", "run.db", program], stdin=subprocess.PIPE):
        wait_until(lambda: "it was lost. After 'heaptrack-c snapshot PID', see --by lost." in said())
        assert "scanned for leaks yet" in tool("report", "--by", "lost", "run.db", status=1).stderr
    assert "it was lost. See --by lost." in tool("report", "--holders", "--at", "end", "run.db").stdout


def test_an_interior_pointer_is_followed_where_there_is_no_other():
    recording = record(built("""char *volatile middle, *volatile *volatile outer;
        int main(void) {
            middle = (char *)calloc(1, 50000) + 4001;
            outer = calloc(1, 8);
            *outer = (char *)calloc(1, 30000) + 777;
        }"""), flags=["--inspect"])
    assert {name: root["retained"] for name, root in roots(recording, "--site", "main").items()} == {
        "middle": 50000, "outer": 30008}


def test_a_new_high_after_a_dip_is_inspected_and_an_empty_heap_has_no_holders():
    with serving(TOOL, "-q", "--inspect", "-o", "run.db", build("plateaus.c"), "5000000", "0", "5500000") as server:
        for _ in range(2):
            tool("snapshot", server.pid)
            server.ask("")
        ((empty,),) = query("run.db", "SELECT max(time) FROM scans WHERE reachable = 0")
        seen = f"SELECT 'seen' AS answer FROM scans WHERE time > {empty} AND reachable > 5000000"
        wait_until(lambda: "seen" in tool("sql", "run.db", seen, status=None).stdout)
    assert holders("run.db", "--at", f"{empty}us") == []


@pytest.mark.unsanitized
def test_a_rise_below_an_earlier_peak_is_inspected():
    with serving(TOOL, "-q", "--inspect", "-o", "run.db", build("plateaus.c"), "20000000", "0", "6000000") as server:
        for _ in range(2):
            tool("snapshot", server.pid)
            server.ask("")
        ((empty,),) = query("run.db", "SELECT max(time) FROM scans WHERE reachable = 0")
        seen = f"SELECT 'seen' AS answer FROM scans WHERE time > {empty} AND reachable >= 4000000"
        wait_until(lambda: "seen" in tool("sql", "run.db", seen, status=None).stdout)


def test_an_inspection_that_has_to_wait_gives_way_to_a_larger_one():
    """The graph is slow to work out, while each large block soon makes another inspection due."""
    recording = record(built("""enum { COUNT = 150000, LINKS = 32 };
        void **nodes[COUNT], *volatile large[12], *volatile brief;
        int main(void) {
            for (int i = 0; i < COUNT; i++) nodes[i] = malloc(LINKS * sizeof(void *));
            for (int i = 0; i < COUNT * LINKS; i++) nodes[i / LINKS][i % LINKS] = nodes[i * 7919L % COUNT];
            for (size_t i = 0, size = 20000000; i < 7; i++, size += size / 2) {
                large[i] = malloc(size);
                for (int j = 0; j < 100000; j++) free(brief = malloc(1));
            }
        }"""), flags=["--inspect"])
    assert roots(recording, "--site", "main")["nodes"]["value"] == 150000 * 32 * 8


@pytest.mark.parametrize("ending, status", [("raise(SIGTERM)", 128 + signal.SIGTERM), ("_Exit(0)", 0)])
def test_an_end_without_exit_handlers_is_inspected_and_judged(ending, status):
    program = built(f"void *volatile kept; int main(void) {{ kept = calloc(1, 5000); {ending}; }}")
    tool("-q", "--inspect", "-o", "run.db", program, status=status)
    assert roots("run.db", "--site", "main")["kept"]["value"] == 5000
    assert report("run.db")["totals"]["lost"] == 0


def test_an_outer_frame_holds_what_an_inner_one_only_visits():
    recording = record(built("""
        __attribute__((noinline)) void visit(void **owner) {
            void *volatile part = *owner;
            exit(!part);
        }
        int main(void) {
            void **volatile owner = malloc(8);
            *owner = calloc(1, 50000);
            visit(owner);
        }"""), flags=["--inspect"])
    assert {name: root["value"] for name, root in roots(recording, "--site", "main").items()} == {
        "main thread in main": 50008}


def test_an_inspection_is_no_verdict():
    with subprocess.Popen([TOOL, "-q", "--inspect", "-o", "run.db", built("""#include <stdio.h>
            #include <unistd.h>
            int main(void) { for (int i = 0; i < 1000; i++) if (!malloc(1000)) return 1; getchar(); raise(SIGKILL); }
            """)], stdin=subprocess.PIPE) as recorder:
        wait_until(lambda: "direct" in tool("sql", "run.db", "SELECT kind FROM leaks", status=None).stdout)
        recorder.stdin.close()
    assert "snapshot at" not in tool("check", "run.db", status=24).stdout


def test_a_snapshot_stores_the_same():
    with serving(TOOL, "-q", "-o", "run.db", build("plateaus.c"), "50000") as server:
        tool("snapshot", server.pid)
        assert roots("run.db")["list"]["value"] == 50000


def test_inspecting_changes_no_figure(program):
    plain, inspected = (report(record(program, "200", flags=flags))["totals"] for flags in ([], ["--inspect"]))
    assert {name: inspected[name] for name in plain if plain[name] is not None} == \
        {name: value for name, value in plain.items() if value is not None}


def test_a_process_that_execs_as_it_grows_is_left_alone():
    Path("relay.c").write_text("""#include <stdlib.h>
        #include <unistd.h>
        void *volatile kept;
        int main(int argc, char **argv) {
            kept = malloc(1000000);
            return argc > 1 ? execv("./relay", argv + 1) : 7;
        }""")
    assert not tool("-q", "--inspect", "-o", "run.db", build(Path("relay.c").absolute()), *"x" * 40, status=7).stderr


@pytest.mark.unsanitized  # LeakSanitizer needs ptrace
def test_an_inspection_that_cannot_be_made_draws_a_warning(program):
    done = run(build("without_ptrace.c"), TOOL, "-q", "--inspect", "-o", "run.db", program)
    assert "could not be inspected: ptrace" in done.stderr
    assert report("run.db")["totals"]["lost"] == 0
    assert "--no-scan" in tool("--inspect", "--no-scan", "true", status=125).stderr


@pytest.mark.parametrize("damage", ["UPDATE holder_trees SET parents = origins", "UPDATE holder_trees SET nodes = 1",
                                    "UPDATE holder_trees SET part_nodes = part_bytes", "DELETE FROM holder_names",
                                    "UPDATE holder_names SET kind = 'blocks'"])
def test_a_damaged_tree_is_refused(inspected, damage):
    shutil.copy(inspected, "damaged.db")
    with contextlib.closing(sqlite3.connect("damaged.db")) as database, database:
        database.execute(damage)
    assert "damaged" in tool("report", "--holders", "damaged.db", status=1).stderr
