"""Each figure stands beside what it measures: a line, a process or a moment."""
import os
import re
import shutil

import pytest

import support

SOURCE = (support.PROGRAMS / "lines.c").read_text().splitlines()
MOST, REST, SINGLE = (next(number for number, line in enumerate(SOURCE, 1) if f"/* {word} */" in line)
                      for word in ("most", "rest", "single"))


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    return support.build("lines.c", output=tmp_path_factory.mktemp("lines") / "lines")


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    return support.build("phases.c", output=tmp_path_factory.mktemp("phases") / "phases")


def text(recording, *flags):
    return support.tool("report", *flags, recording).stdout


def test_figure_beside_its_line(lines):
    recording = support.record(lines)
    for flags in [], ["--by", "allocations"]:
        shown = text(recording, *flags)
        assert re.search(rf"1,000 .* work  lines\.c\n +700 .* lines\.c:{MOST}\n +300 .* lines\.c:{REST}\n", shown)
        assert re.search(rf" 20 .* single  lines\.c:{SINGLE}\n", text(recording, "--by", "allocations"))
    assert re.search(r" 36 .* 3 more lines\n", text(recording, "--by", "allocations"))
    assert "more lines" not in text(recording, "--by", "allocations", "--top", "0")


def test_a_sites_lines_add_up(lines):
    sites = support.report(support.record(lines), "--by", "allocations")["sites"]
    assert [(line["line"], line["value"]) for line in sites[0]["lines"]] == [(MOST, 700), (REST, 300)]
    assert [line["value"] for line in sites[1]["lines"]] == [17, 16, 15, 14, 13, 12, 11]
    for site in sites:
        assert sum(line["value"] for line in site["lines"]) == site["value"]
        assert (site["file"], site["line"]) == (site["lines"][0]["file"], site["lines"][0]["line"])


def test_no_other_view_gives_one_line_the_whole(lines):
    once, twice = support.record(lines), support.record(lines, "twice", output="twice.db")
    for view in "--tree", "--bottom-up":
        assert f"work  lines.c, 70% on line {MOST}\n" in text(once, view, "--by", "allocations")
        nodes = support.report(once, view, "--by", "allocations")["tree"]
        assert [(node["value"], node["line_value"]) for node in nodes if node["function"] == "work"] == [(1000, 700)]
    assert re.search(r"2,000 .* main +lines\.c, several lines", text(twice, "--callers", "work", "--by", "allocations"))
    assert re.search(r"1,000 .* main +lines\.c:\d", text(once, "--callers", "work", "--by", "allocations"))
    assert "work  lines.c, several lines" in support.tool("diff", "--by", "allocations", once, twice).stdout


def test_check_gives_an_indirect_sites_line_its_share(tmp_path):
    (tmp_path / "held.c").write_text("""#include <stdlib.h>
        __attribute__((noinline)) void fill(void *volatile *holder) {
            holder[0] = malloc(700);
            holder[1] = malloc(300);
        }
        int main(void) { for (int i = 0; i < 100; i++) fill(malloc(16)); }""")
    shown = support.tool("check", "--", support.build(tmp_path / "held.c"), status=23).stdout
    assert re.search(r"70.0 kB in 100 blocks from fill  held.c:3\n +30.0 kB in 100 blocks from fill  held.c:4\n", shown)


def test_massif_has_a_node_for_each_line(tmp_path):
    (tmp_path / "two.c").write_text("#include <stdlib.h>\nvoid *a, *b;\nint main(void) {\n"
                                    "a = malloc(7000);\nb = malloc(3000);\n}\n")
    exported = support.tool("export", "--format", "massif", support.record(support.build(tmp_path / "two.c"))).stdout
    assert set(re.findall(r": (\d+) 0x\w+: main \(two\.c:(\d)\)", exported)) == {("7000", "4"), ("3000", "5")}


def commands(shown):
    return re.findall(r"exit status \d+ +(.*)", shown.partition("\nProcesses")[2])


def test_processes_by_cost(lines, phases):
    recording = support.record("sh", "-c", f"{phases} grow 1; {lines}; {phases} grow 3; true")

    def first(*flags):
        shown = support.tool("report", "--processes", "--top", "2", *flags, recording, env={"COLUMNS": "300"}).stdout
        return commands(shown)

    assert first("--by", "peak") == first("--by", "reachable") == [f"{phases} grow 3", f"{phases} grow 1"]
    assert first("--by", "allocations")[0] == first("--by", "temporary")[0] == str(lines)
    assert first("--by", "allocations", "--function", "grow")[0].startswith(str(phases))
    ranked = support.report(recording, "--processes", "--by", "allocated")["processes"]
    values = [process["value"] for process in ranked]
    assert values == sorted(values, reverse=True) and values[0] == 3_000_000


def test_growth_is_not_summed_over_processes_that_never_met(phases):
    one_by_one = support.record("sh", "-c", f"{phases} grow 2; {phases} grow 3; {phases} grow 2; true")
    totals = support.report(one_by_one, "--by", "growth")["totals"]
    assert 1_500_000 < totals["growth"] <= 3_000_000
    assert sum(support.folded(one_by_one, "growth").values()) == totals["growth"]

    large = f"{phases} grow 3"
    staggered = support.record("sh", "-c", f"({large}; {large}) & {phases} grow 1; {large}; wait")
    report = support.report(staggered, "--by", "growth")
    assert 1_500_000 < report["totals"]["growth"] <= report["totals"]["peak"]
    assert sum(site["value"] for site in report["sites"]) == report["totals"]["growth"]


def test_a_gap_that_opens_after_the_peak_is_shown(phases):
    recording = support.record(phases, "thin")
    report = support.report(recording)
    assert report["at_widest_gap"]["gap"] > 45_000_000 > report["at_peak_rss"]["gap"]
    assert report["at_widest_gap"]["time_us"] > report["peak_us"]
    assert "allocators keep freed memory" in " ".join(text(recording).split())


@pytest.mark.unsanitized
def test_a_gap_that_does_not_last_is_not(phases):
    recording = support.record(phases, "thin")
    opened = support.query(recording, "SELECT min(time) FROM timeline WHERE heap < 7e6 AND time > ?",
                           support.report(recording)["peak_us"])[0][0]
    support.edit(recording, f"DELETE FROM resident WHERE time > (SELECT min(time) FROM resident WHERE time > {opened})")
    assert "above the heap" not in text(recording)


@pytest.mark.parametrize("link", ["server", "my server", "it's"])
def test_a_process_has_the_name_that_it_was_run_by(lines, link):
    os.symlink(lines, link)
    recording = support.record(f"./{link}", "an argument")
    for name in link, "lines":
        assert [process["name"] for process in support.report(recording, "--process", name)["processes"]] == [link]
    assert f"it has {link}" in support.tool("report", "--process", "other", recording, status=2).stderr


def test_missing_names_come_with_advice(lines):
    assert "symbolize" not in text(support.record(lines))
    support.run("strip", "-o", "bare", lines)
    shown = " ".join(text(support.record("./bare")).split())
    assert "Functions of bare have no names" in shown
    assert "heaptrack-c symbolize /" in shown and "--debuginfod" in shown


def test_the_fatal_stack_is_shown(demo_recording):
    recording = shutil.copy(demo_recording, "killed.db")
    assert support.report(recording)["processes"][0]["fatal_stack"] is None
    assert "Fatal stack" not in text(recording)
    support.edit(recording, "UPDATE processes SET ended = 'signal', status = 11;"
                            "INSERT INTO fatal_stacks SELECT 1, stack FROM leaks WHERE id = 1")
    names = [name for name, in support.query(
        recording, "SELECT function FROM leak_frames WHERE leak = 1 ORDER BY level, depth")]
    assert [frame["function"] for frame in support.report(recording)["processes"][0]["fatal_stack"]] == names
    assert re.search(rf"Fatal stack  demo \(pid \d+\) was killed by SIGSEGV\n  {names[0]} ", text(recording))


@pytest.mark.parametrize("copies", [1, 2])
def test_inherited_leaks_add_up(tmp_path, copies):
    (tmp_path / "heir.c").write_text("""#include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        void *volatile kept, *volatile own;
        int main(void) {
            kept = malloc(5000);
            if (fork()) return wait(NULL) < 0;
            own = malloc(300);
        }""")
    recording = support.record(support.build(tmp_path / "heir.c"))
    support.edit(recording, copies * """INSERT INTO leaks (scan, kind, origin, thread, stack, bytes, blocks)
                                        SELECT id, 'direct', 1, 1, 1, 5000, 1 FROM scans WHERE process = 2;""")
    parent, child = (str(pid) for pid, in support.query(recording, "SELECT pid FROM processes ORDER BY id"))
    for flags, expected in ([], (5300, 5000, 300)), (["--process", parent], (5000, 5000, 0)), (
            ["--process", child], (300, 0, 300)):
        report = support.report(recording, *flags)
        assert tuple(report["totals"][cost] for cost in ("unfreed", "lost", "reachable")) == expected
        assert sum(process["lost"] for process in report["processes"]) == report["totals"]["lost"]
    assert f"inherited blocks, which count where they were allocated; see --process {parent}" in text(
        recording, "--process", child)


def test_a_name_does_not_make_a_program_a_known_one(leaky):
    os.symlink(support.BUILD / "demo", "bash")
    assert "open_session" in support.tool("check", "--", "sh", "-c", f"./bash; {leaky}; true", status=23).stdout
