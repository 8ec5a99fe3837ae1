"""The split of RSS at a snapshot, the costs resident and pinned, and the advice that needs a scan."""
import json
import re
import time
from pathlib import Path

import pytest
from pytest import approx

from servers import serving
from support import ROOT, TOOL, build, cost_under, edit, query, record, report, tool, wait_until

MB = 1_000_000
WASTES = "untouched", "duplicate", "pinned"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build("resident.c", output=tmp_path_factory.mktemp("resident") / "resident")


def kernel_rss(pid):
    return 1024 * int(re.search(r"Rss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1])


def snapshot(*command, output="run.db", flags=()):
    """Records a program with one snapshot. Returns its anonymous RSS, and all of it, just before."""
    with serving(TOOL, "-q", "-o", output, *flags, *command) as server:
        anonymous = int(server.ask("rss"))
        rss = kernel_rss(server.pid)
        tool("snapshot", server.pid)
    return anonymous, rss


def parts(recording="run.db", *flags):
    return report(recording, *flags)["rss"]["parts"]


def advice(recording="run.db", *flags):
    found = [each for each in report(recording, "--advice", *flags)["advice"] if each["kind"] in WASTES]
    assert len(found) == len({each["kind"] for each in found})
    return {each["kind"]: each for each in found}


def wait_for_samples(started):
    """Waits until RSS has been sampled in the program's present state for as long as it took to get there."""
    elapsed_us = (time.monotonic() - started) * 1e6
    wait_until(lambda: query("run.db", "SELECT count(*) FROM resident WHERE time > ?", 2 * elapsed_us)[0][0] > 2)


def with_allocator(name):
    return build("resident.c", "-Wl,--no-as-needed", f"-l{name}", output=name)


@pytest.mark.unsanitized
def test_few_survivors_are_named_for_the_memory_that_they_pin(program):
    snapshot(program, "pinned")
    pinned = report("run.db", "--by", "pinned")
    assert pinned["sites"][0]["function"] == "make_survivor"
    assert pinned["sites"][0]["value"] == approx(206 * MB, rel=0.01)
    assert sum(site["value"] for site in pinned["sites"]) == pinned["rss"]["parts"]["pinned"]
    assert cost_under("run.db", "make_survivor", "resident") == 1_600_000
    assert cost_under("run.db", "make_temporary", "pinned") == 0
    text = tool("report", "run.db").stdout
    assert re.search(r"RSS .* in the snapshot at .*\n(.*\n){2} +20\d MB +9\d% +free but pinned", text)
    assert "--inspect" not in text
    assert "make_survivor" in tool("report", "--by", "pinned", "run.db").stdout


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc", "tcmalloc", "mimalloc"])
def test_rows_sum_to_the_kernels_figure(program, allocator):
    command = program if allocator == "glibc" else with_allocator(allocator)
    _, rss = snapshot(command, "slabs", "untouched", "more")
    table = report("run.db")["rss"]
    found = table["parts"]
    assert table["allocator"] == allocator
    assert sum(found.values()) == table["total"] == approx(rss, abs=0.2 * MB)
    assert found["live"] == report("run.db", "--by", "resident")["totals"]["resident"]
    assert found["stacks"] == approx(3 * MB, abs=0.2 * MB)
    # The mapping's written half, and the program's arrays.
    assert found["other"] == approx(22.2 * MB, abs=0.7 * MB)
    assert 0 < found["recording"] < 5 * MB and 1 * MB < found["files"] < 10 * MB
    # Each survivor lies among 19 freed blocks of 448 bytes, less what the allocator can return.
    pinned = cost_under("run.db", "make_survivor", "pinned")
    assert pinned == approx({"glibc": 21.5 * MB}.get(allocator, 42.5 * MB), rel=0.1)


@pytest.mark.parametrize("variant", ["thread", "no-brk", "terabytes"])
@pytest.mark.unsanitized
def test_other_heaps_and_huge_mappings(program, variant):
    _, rss = snapshot(program, "pinned", variant)
    table = report("run.db")["rss"]
    assert table["total"] == approx(rss, abs=0.5 * MB)
    assert table["parts"]["overhead"] == approx(2.04 * MB, rel=0.02)
    # Without brk, the heap comes in pieces, whose ends take in some of the survivors.
    pinned = cost_under("run.db", "make_survivor", "pinned")
    assert pinned > 50 * MB and pinned + table["parts"]["returnable"] == approx(206 * MB, rel=0.01)


def test_allocator_that_is_linked_in_is_known():
    snapshot(build("resident.c", "-l:libjemalloc_pic.a", "-lm"), "slabs")
    assert report("run.db")["rss"]["allocator"] == "jemalloc"
    assert cost_under("run.db", "make_survivor", "pinned") == approx(42.56 * MB, rel=0.01)


def test_glibcs_overhead_and_returnable_memory_are_what_it_says(program):
    with serving(TOOL, "-q", "-o", "run.db", program, "pinned", "sparse") as server:
        before = int(server.ask("rss"))
        tool("snapshot", server.pid)
        after = int(server.ask("trim"))
        tool("snapshot", server.pid)
    times = [f"{time}us" for time, in query("run.db", "SELECT time FROM scans WHERE NOT final")]
    first, second = (parts("run.db", "--at", time) for time in times)
    assert first["returnable"] == approx(before - after, rel=0.01) and before - after > 100 * MB
    assert second["returnable"] < 0.1 * MB
    assert second["pinned"] == approx(first["pinned"], rel=0.01)
    # Chunks of 32 bytes for 16, and of 112 for 101.
    assert first["overhead"] == approx(12_500 * 16 + 40_000 * 11, rel=0.03)
    assert parts() == first
    assert parts("run.db", "--by", "resident", "--from", times[1]) == second


@pytest.mark.unsanitized
def test_forked_child_has_its_parents_pages(program):
    _, rss = snapshot(program, "pinned", "more", "fork")
    table = report("run.db")["rss"]
    assert table["total"] == approx(rss, abs=0.2 * MB)
    assert table["parts"]["live"] == approx(9.64 * MB, rel=0.01)
    assert table["parts"]["pinned"] == approx(206 * MB, rel=0.01)
    assert "the snapshot of resident (" in tool("report", "run.db").stdout


@pytest.mark.unsanitized
def test_each_saving_is_real_and_the_mended_program_gets_no_advice(program):
    anonymous, _ = snapshot(program, *WASTES)
    given = advice()
    assert {kind: each["function"] for kind, each in given.items()} == {
        "untouched": "make_buffer", "duplicate": "make_label", "pinned": "make_survivor"}
    for kind in WASTES:
        mended, _ = snapshot(program, *set(WASTES) - {kind}, output="mended.db")
        heap_saved = report("run.db")["totals"]["peak"] - report("mended.db")["totals"]["peak"]
        assert given[kind]["saves"] == approx(anonymous - mended if kind == "pinned" else heap_saved, rel=0.05)
        assert set(advice("mended.db")) == set(WASTES) - {kind}
    snapshot(program, output="mended.db")
    assert advice("mended.db") == {}
    change = json.loads(tool("diff", "--format", "json", "--by", "pinned", "mended.db", "run.db").stdout)
    assert change["sites"][0]["function"] == "make_survivor"
    assert "free but pinned" not in tool("report", "mended.db").stdout
    assert list(advice("run.db", "--site", "make_label")) == ["duplicate"]


@pytest.mark.parametrize("lost", [*WASTES, "one"])
@pytest.mark.unsanitized
@pytest.mark.unsanitized
def test_leaked_blocks_get_no_advice_but_a_stray_leak_changes_nothing(program, lost):
    snapshot(program, *WASTES, f"lose-{lost}")
    assert query("run.db", "SELECT 1 FROM leaks JOIN rss USING (scan) WHERE kind = 'direct'")
    assert set(advice()) == set(WASTES) - {lost}


@pytest.mark.unsanitized
def test_saving_takes_in_the_empty_pages_between_sparse_survivors(program):
    anonymous, _ = snapshot(program, "pinned", "sparse")
    mended, _ = snapshot(program, "sparse", output="mended.db")
    assert advice()["pinned"]["saves"] == approx(anonymous - mended, rel=0.05)
    assert "malloc_trim" in advice()["pinned"]["text"]


@pytest.mark.unsanitized
def test_lines_that_pin_the_same_pages_get_one_piece_of_advice(program):
    snapshot(program, "pinned", "pairs")
    given = advice()["pinned"]
    assert given["saves"] == approx(206 * MB, rel=0.02)
    assert all(name in given["function"] + given["text"] for name in ("make_survivor", "make_companion"))
    assert advice("run.db", "--site", "make_survivor") == {}


@pytest.mark.parametrize("scan_again", [False, True])
@pytest.mark.unsanitized
def test_buffers_that_are_filled_later_are_not_called_untouched(program, scan_again):
    with serving(TOOL, "-q", "-o", "run.db", program, "untouched") as server:
        tool("snapshot", server.pid)
        filled = int(server.ask("fill"))
        if scan_again:
            tool("snapshot", server.pid)
        wait_until(lambda: query("run.db", "SELECT 1 FROM resident WHERE rss - file_backed >= ? AND time > "
                                           "(SELECT min(time) FROM scans)", filled - MB))
    assert advice() == {}
    edit("run.db", f"UPDATE resident SET rss = rss + {40 * MB} WHERE time < (SELECT min(time) FROM scans)")
    assert advice() == {}, "RSS that fell just before the scan hides no filling"


@pytest.mark.parametrize("then, untouched", [("free-old fill", False), ("free-old", True), ("free-new", True)])
@pytest.mark.unsanitized
def test_buffers_that_are_filled_as_others_are_freed_are_not_called_untouched(program, then, untouched):
    started = time.monotonic()
    with serving(TOOL, "-q", "-o", "run.db", program, "untouched", "old", "slabs") as server:
        tool("snapshot", server.pid)
        server.ask(then)
        wait_for_samples(started)
    assert ("untouched" in advice()) == untouched


@pytest.mark.parametrize("parent", [(), ("sh", "-c", '"$@"; true', "sh")], ids=["alone", "with_parent"])
@pytest.mark.unsanitized
def test_buffers_are_not_called_untouched_where_samples_hide_their_filling(program, parent):
    with serving(TOOL, "-q", "-o", "run.db", *parent, program, "untouched") as server:
        tool("snapshot", server.pid)
        filled = int(server.ask("fill"))
    # As if other memory had gone at the same time, or no sample had been taken near the snapshot.
    edit("run.db", f"UPDATE resident SET rss = file_backed + {filled}")
    edit("run.db", f"INSERT OR REPLACE INTO resident SELECT min(time) + 1, {filled}, 0 FROM scans")
    assert advice() == {}


@pytest.mark.parametrize("child, untouched", [("fills", False), ("execs", True), ("forks", False)])
@pytest.mark.unsanitized
def test_buffers_that_a_forked_child_fills_are_not_called_untouched(child, untouched):
    recording = record(build("filled_by_child.c"), child, flags=["--inspect"])
    assert ("untouched" in advice(recording)) == untouched


@pytest.mark.unsanitized
def test_scans_that_nobody_asked_for_need_more_evidence(program):
    with serving(TOOL, "-q", "-o", "run.db", program, "pinned", "duplicate") as server:
        server.ask("rss")
        for _ in range(2):
            tool("snapshot", server.pid)
    edit("run.db", "UPDATE rss SET occasion = 'planned'")
    edit("run.db", "UPDATE resident SET rss = 230000000, file_backed = 0")
    assert set(advice()) == {"pinned", "duplicate"}
    edit("run.db", "DELETE FROM rss WHERE scan = 1")  # The blocks may now be new.
    assert set(advice()) == {"pinned"}
    edit("run.db", "UPDATE resident SET rss = 1000000")  # No sample has seen the gap.
    assert advice() == {} and "rss" not in report("run.db")
    assert parts("run.db", "--by", "pinned")["pinned"] > 200 * MB


@pytest.mark.parametrize("wastes", [WASTES, ()], ids=["wasteful", "mended"])
@pytest.mark.unsanitized
def test_inspection_needs_no_snapshot(program, wastes):
    with serving(TOOL, "-q", "--inspect", "-o", "run.db", program, *wastes) as server:
        server.ask("rss")
        if wastes:
            wait_until(lambda: report("run.db").get("at_widest_gap", {}).get("gap", 0) > 150 * MB)
    assert query("run.db", "SELECT occasion FROM rss ORDER BY scan DESC LIMIT 1") == [("exit",)]
    assert set(advice()) == set(wastes)
    assert (cost_under("run.db", "make_survivor", "pinned") > 200 * MB) == bool(wastes)


@pytest.mark.parametrize("variant", ["wasteful", "mended"])
@pytest.mark.unsanitized
def test_five_kinds_of_waste_get_five_pieces_of_advice_and_the_mended_program_none(variant):
    command = build("five_wastes.c"), variant
    started = time.monotonic()
    with serving(TOOL, "-q", "--inspect", "-o", "run.db", *command):
        wait_for_samples(started)
    given = report("run.db", "--advice")["advice"]
    assert ("free but pinned" in tool("report", "run.db").stdout) == (variant == "wasteful")
    if variant == "mended":
        assert given == []
        return
    assert sorted((each["kind"], each["function"], each["saves"]) for each in given) == [
        ("churn", "churn", 29_999),
        ("duplicate", "make_label", 4999 * 2000),
        ("pinned", "make_survivor", approx(20 * MB, rel=0.05)),
        ("regrowth", "grow", 35_000),
        ("untouched", "make_buffer", approx(29.4 * MB, rel=0.05))]

    # Had the memory been freed just as the program ended, no sample would show it as free.
    edit("run.db", "UPDATE resident SET rss = min(rss, file_backed + 11000000)")
    assert "pinned" not in advice()


@pytest.mark.unsanitized
def test_raw_recording_carries_the_table(program):
    snapshot(program, *WASTES, output="run.raw.zst", flags=["--raw"])
    tool("import", "-o", "run.db", "run.raw.zst")
    assert parts()["pinned"] == approx(206 * MB, rel=0.01)
    assert set(advice()) == set(WASTES)


@pytest.mark.unsanitized
@pytest.mark.unsanitized
def test_recording_without_a_scan_says_how_to_get_one(program):
    with serving(TOOL, "-q", "-o", "run.db", program, "pinned") as server:
        wait_until(lambda: "--inspect" in tool("report", "run.db", status=None).stdout)
        assert server.ask("rss")
    assert "rss" not in report("run.db")
    for recording in "run.db", ROOT / "tests/fixtures/format-2.db":
        for cost in "resident", "pinned":
            assert "record with --inspect" in tool("report", "--by", cost, recording, status=1).stderr
    assert query(record(program), "SELECT * FROM rss") == []


def test_damaged_table_is_refused(program):
    snapshot(program)
    for change in "count = count - 1", "origins = bytes", "resident = x'00'", "live = -1", "occasion = ''", "scan = 9":
        Path("damaged.db").write_bytes(Path("run.db").read_bytes())
        edit("damaged.db", f"UPDATE rss SET {change}")
        assert "damaged" in tool("report", "--by", "resident", "damaged.db", status=1).stderr.replace("damaged.db", "")
