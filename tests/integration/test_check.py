"""The verdict of `check`: statuses, which processes are judged, budgets and baselines."""
import os
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

import support
from check_support import CLEAN, FAILED, LEAKS, NO_VERDICT, check, cleared, failing, judged, verdict


def test_a_clean_run_prints_one_line_and_leaves_no_file(leaky):
    done = check("--", leaky, "keep=100", "say=7", status=CLEAN)
    said, line = done.stdout.splitlines()
    assert said == "7" and line.startswith("No leaks in leaky (")
    assert done.stderr == "" and os.listdir() == []


def test_a_failed_check_keeps_its_recording(leaky):
    done = check("--", leaky, "lose=10", status=LEAKS)
    [kept] = Path().glob("*/*")
    assert str(kept.absolute()) in done.stderr
    assert failing(verdict(kept, status=LEAKS)) == [("direct", "lose", 10)]


def test_direct_leaks_come_first_and_own_what_they_hold(leaky):
    result = verdict("-o", "run.db", "--", leaky, "lose=100", "lose=100", "list=10", "other=7", "keep=999",
                     status=LEAKS)
    assert [(x["kind"], x["function"], x["bytes"], x["blocks"], x["indirect_bytes"], x["indirect_blocks"])
            for x in result["leaks"]] == [
        ("direct", "lose_list", 40, 1, 240, 20), ("direct", "lose", 200, 2, 0, 0),
        ("direct", "lose_other", 7, 1, 0, 0),
        ("indirect", "make_node", 160, 10, 0, 0), ("indirect", "make_node", 80, 10, 0, 0)]
    assert result["totals"]["lost"] == support.report("run.db")["totals"]["lost"] == 487
    assert result["totals"]["reachable"] == 999
    assert support.query("run.db", "SELECT cleared FROM run") == [(1,)]

    text = check("--source-root", support.ROOT, "run.db", status=LEAKS).stdout
    assert text.startswith("40 B lost in 1 block from lose_list, holding 240 B more in 20 blocks\n")
    assert re.findall(r"    (.*) from make_node  tests/programs/leaky.c:", text.split("\n\n")[0]) == [
        "160 B in 10 blocks", "80 B in 10 blocks"]
    assert "tests/programs/leaky.c:" in text and "| root = malloc(size); /* the leak */" in text
    assert text.splitlines()[-1].startswith("Check failed for leaky: 3 leaks, 487 B in 24 blocks")
    assert "2 more not shown" in check("run.db", "--top", "1", status=LEAKS).stdout


@pytest.mark.parametrize("action, statuses", [
    ("lose=0", (LEAKS, LEAKS, LEAKS, CLEAN)),
    ("into=64", (CLEAN, LEAKS, LEAKS, CLEAN)),
    ("keep=64", (CLEAN, CLEAN, LEAKS, CLEAN)),
    ("say=1", (CLEAN, CLEAN, CLEAN, CLEAN)),
])
def test_fail_on(leaky, action, statuses):
    recording = cleared(leaky, action)
    for kind, status in zip(("lost", "possible", "unfreed", "none"), statuses):
        check("--fail-on", kind, recording, status=status)


def test_a_script_that_ignores_a_leaky_childs_status(leaky):
    script = Path("tests.sh")
    script.write_text(f'#!/bin/sh\n{leaky} churn=3\n{leaky} "$1" exit=1 || true\nls >/dev/null\n')
    script.chmod(0o755)
    assert failing(verdict("--", "./tests.sh", "lose=33", status=LEAKS)) == [("direct", "lose", 33)]
    [line] = check("--", "./tests.sh", "spike=33", status=CLEAN).stdout.splitlines()
    assert "2 processes of leaky" in line and "ls" in line.partition("not judged: ")[2]


def test_one_stack_in_many_processes_is_one_leak(leaky):
    result = verdict("--", "sh", "-c", f"for i in 1 2 3; do {leaky} lose=$i; done; {leaky}; :", status=LEAKS)
    [leak] = result["leaks"]
    assert leak["processes"] == [process["id"] for process in result["processes"] if process["judged"]][:3]
    assert (leak["bytes"], leak["blocks"], leak["process_count"]) == (6, 3, 3)


def test_a_system_program_is_judged_once_it_loads_own_code():
    Path("plugin.c").write_text(
        "#include <stdlib.h>\n__attribute__((constructor)) void plug(void)"
        "{ for (int i = 0; i < 100; i++) *(volatile char *)malloc(50) = 0; }")
    support.build(Path("plugin.c").absolute(), "-shared", "-fPIC", output="plugin.so")
    result = verdict("--", "sh", "-c", "/bin/true; LD_PRELOAD=$LD_PRELOAD:./plugin.so cat; :", status=LEAKS)
    assert judged(result) == ["cat"] and result["leaks"][0]["function"] == "plug"


def test_process_and_thread_choose_what_is_judged(leaky):
    shutil.copy(leaky, "tidy")
    recording = cleared("sh", "-c", f"./tidy; {leaky} lose=5 thread=6; :")
    assert "leaky" in check("--process", "tidy", recording, status=CLEAN).stdout.partition("not judged")[2]
    assert judged(verdict("--process", "leak*", "--process", "tidy", recording, status=LEAKS)) == [
        "tidy", "leaky"]
    assert failing(verdict("--thread", "worker", recording, status=LEAKS)) == [("direct", "lose_other", 6)]
    assert "typo" in check("--process", "tidy", "--process", "typo", recording, status=FAILED).stderr


def test_blocks_held_at_an_exec_are_no_leaks(leaky):
    check("--fail-on", "unfreed", "--", leaky, "lose=10", "keep=10", "exec", status=CLEAN)


def test_the_programs_failure_wins_but_the_report_is_still_given(leaky):
    assert "10 B lost" in check("-o", "run.db", "--", leaky, "lose=10", "exit=3", status=3).stdout
    check("run.db", status=LEAKS)
    check("-o", "run.db", "--", leaky, "die=9", status=137)
    check("run.db", status=NO_VERDICT)
    check("--", "./no-such-program", status=127)
    check("--", "/dev/null", status=126)
    assert os.listdir() == ["run.db"]


def test_a_killed_process_gives_no_verdict_unless_allowed(leaky):
    recording = cleared("sh", "-c", f"{leaky} keep=10 die=9; {leaky}; :")
    [(pid,)] = support.query(recording, "SELECT pid FROM processes WHERE ended = 'signal'")
    text = check(recording, status=NO_VERDICT).stdout
    assert f"leaky (pid {pid}) was not scanned" in text and "--allow-unscanned" in text
    assert "not scanned: leaky" in check("--allow-unscanned", recording, status=CLEAN).stdout
    assert failing(verdict("--fail-on", "unfreed", recording, status=LEAKS)) == [("unknown", "keep", 10)]


def test_a_leak_wins_over_no_verdict(leaky):
    result = verdict("--", "sh", "-c", f"{leaky} die=9; {leaky} lose=1; :", status=LEAKS)
    assert len(result["gaps"]) == 1


def test_a_program_that_cannot_be_recorded_gives_no_verdict():
    static = support.build("leaky.c", "-static")
    for flags in ([], ["--fail-on", "unfreed"]):
        done = check(*flags, "--", "sh", "-c", f"{static} lose=1; :", status=NO_VERDICT)
        assert "was not recorded" in done.stdout


def test_a_process_that_outlives_the_linger_is_scanned_as_it_is(leaky):
    read_end, write_end = os.pipe()
    with open(read_end), open(write_end, "w"):
        result = verdict("--linger", "100ms", "--", leaky, f"child={read_end}", status=CLEAN, pass_fds=[read_end])
    assert result["gaps"] == []


@pytest.mark.unsanitized  # LeakSanitizer needs ptrace
def test_a_process_that_outlives_the_linger_and_cannot_be_stopped_gives_no_verdict(leaky):
    read_end, write_end = os.pipe()
    with open(read_end), open(write_end, "w"):
        done = support.run(support.build("without_ptrace.c"), support.TOOL, "check", "-o", "run.db", "--linger",
                           "100ms", "--", leaky, f"child={read_end}", status=NO_VERDICT, pass_fds=[read_end])
    assert "still running" in done.stdout and "--allow-unscanned" in done.stdout


def test_without_a_scan_only_unfreed_can_be_judged(leaky):
    assert verdict("--no-scan", "--", leaky, status=NO_VERDICT)["totals"]["lost"] is None
    check("--no-scan", "--fail-on", "unfreed", "--", leaky, "churn=5", "say=1", status=CLEAN)
    check("--no-scan", "--fail-on", "none", "--max-lost", "1", "--", leaky, status=NO_VERDICT)


def test_an_incomplete_file_is_never_clean(leaky):
    recording = cleared(leaky, "churn=5")
    with sqlite3.connect(recording) as database:
        database.execute("UPDATE run SET complete = 0, problem = 'the disk was full'")
    database.close()
    for flags in ([], ["--allow-unscanned"], ["--fail-on", "none"]):
        assert "the disk was full" in check(*flags, recording, status=NO_VERDICT).stdout


def test_budgets_hold_to_the_byte_and_count_only_judged_processes(leaky):
    recording = cleared("sh", "-c", f"{leaky} spike=5000 churn=9 lose=20 other=30; sort -S 1M </dev/null")
    for option, figure in (("--max-peak", 5000), ("--max-allocations", 12), ("--max-lost", 50)):
        flags = [recording, "--fail-on", "none", option]
        [budget] = verdict(*flags, str(figure), status=CLEAN)["budgets"]
        assert budget["value"] == figure
        assert f"over {option}" in check(*flags, str(figure - 1), status=LEAKS).stdout
    assert "the largest site is spike" in check(recording, "--max-peak", "4 KiB", status=LEAKS).stdout
    assert {leak["status"] for leak in verdict(recording, "--max-lost", "1kb", status=CLEAN)["leaks"]} == {
        "tolerated"}


def test_max_growth_sees_what_is_freed_at_exit(leaky):
    # Growth goes by the clock, so the run must be much longer than any stall of a busy machine.
    growing = cleared(leaky, "grow=1500")
    check(growing, status=CLEAN)
    assert "the largest site is grow" in check("--max-growth", "5MB", growing, status=LEAKS).stdout
    check("--max-growth", "20MB", growing, status=CLEAN)
    check("--max-growth", "0", "--", leaky, "idle=200", status=CLEAN)


def test_a_baseline_excuses_old_leaks_across_a_rebuild(leaky):
    baseline = cleared(leaky, "lose=100", "list=2", output="old.db")
    Path("moved.c").write_text("\n" * 9 + (support.PROGRAMS / "leaky.c").read_text())
    rebuilt = support.build(Path("moved.c").absolute(), "-O0")

    def against(*actions, status, flags=()):
        return failing(verdict("--baseline", baseline, *flags, "--", rebuilt, *actions, status=status))

    assert against("lose=100", "list=2", status=CLEAN) == against("lose=60", status=CLEAN) == []
    assert against("lose=60", "lose=41", status=LEAKS) == [("direct", "lose", 101)]
    assert against("lose=100", "other=1", status=LEAKS) == [("direct", "lose_other", 1)]
    assert against("list=3", status=LEAKS) == [("indirect", "make_node", 48), ("indirect", "make_node", 24)]
    assert against("lose=110", status=CLEAN, flags=["--max-lost", "10"]) == []
    text = check("--baseline", baseline, "--", rebuilt, "list=3", "other=1", status=LEAKS).stdout
    assert "(24 B more than the baseline's 48 B)" in text and "(new since the baseline)" in text


@pytest.fixture(scope="module")
def chancy(tmp_path_factory):
    return support.build("chance_pointer.c", output=tmp_path_factory.mktemp("chancy") / "chancy")


@pytest.mark.parametrize("blocks, offset", [("1000", "333"), ("1000", "0"), ("1", "333")])
@pytest.mark.parametrize("fail_on", ["lost", "possible", "unfreed"])
def test_a_chance_word_in_either_run_does_not_fail_unchanged_code(chancy, blocks, offset, fail_on):
    lucky, plain = cleared(chancy, blocks, offset, output="lucky.db"), cleared(chancy, blocks, output="plain.db")
    assert support.report(lucky)["totals"]["lost"] == support.report(plain)["totals"]["lost"] - 1000
    flags = ["--fail-on", fail_on, "--baseline"]
    check(*flags, lucky, plain, status=CLEAN)
    check(*flags, plain, lucky, status=CLEAN)
    check(*flags, lucky, "--", chancy, str(int(blocks) + 1), status=LEAKS)


def test_a_chance_word_may_hide_a_block_that_a_known_leak_holds():
    Path("held.c").write_text("""#include <stdlib.h>
        void *volatile chance, **volatile holder;
        int main(int argc, char **argv) {
            holder = malloc(8);
            *holder = malloc(atoi(argv[1]));
            chance = argc > 2 ? *holder : 0;
            holder = 0;
        }""")
    program = support.build(Path("held.c").absolute())
    baseline = cleared(program, "100", "lucky")
    check("--baseline", baseline, "--", program, "100", status=CLEAN)
    check("--baseline", baseline, "--", program, "101", status=LEAKS)


def test_losing_what_the_baseline_kept_is_a_new_leak(chancy):
    check("--baseline", cleared(chancy, "1", "0"), "--", chancy, "1", status=LEAKS)


def test_a_baseline_serves_a_process_that_is_chosen_by_pid(leaky):
    old, new = (cleared(leaky, "lose=5", output=name) for name in ("old.db", "new.db"))
    [(pid,)] = support.query(new, "SELECT pid FROM processes")
    check("--baseline", old, "--process", str(pid), new, status=CLEAN)


def test_a_baseline_that_was_made_another_way(leaky):
    support.record(leaky, output="plain.db")
    assert "cleared" in check("--baseline", "plain.db", "--", leaky, status=CLEAN).stderr
    support.record(leaky, output="blind.db", flags=["--no-scan"])
    assert "has no scan" in check("--baseline", "blind.db", "--", leaky, status=FAILED).stderr


@pytest.mark.unsanitized
def test_deep_recursion_stays_short(leaky):
    recording = cleared(leaky, "recurse=3000")
    text = check(recording, status=LEAKS).stdout
    assert len(text.splitlines()) < 200 and "3,000 leaks, 3.00 kB in 3,000 blocks" in text
    deepest = verdict("--top", "0", recording, status=LEAKS)["leaks"][-1]
    assert sum(frame["repeats"] for frame in deepest["stack"] if frame["function"] == "recurse") == 3000
    check("--baseline", recording, "--", leaky, "recurse=10", "recurse=2990", status=CLEAN)


@pytest.mark.parametrize("flags, complaint", [
    (["--format", "xml"], "text, json, junit, sarif, github or markdown"),
    (["--fail-on", "all"], "lost, possible, unfreed or none"),
    (["--max-peak", "much"], "--max-peak"),
    (["--suppressions", "missing.supp"], "missing.supp"),
    (["--baseline", "missing.db"], "missing.db"),
    (["--report-file", "no/folder/out.xml"], "cannot write"),
    (["--suppressions", "notes", "--report-file", "./notes"], "would overwrite"),
    (["--baseline", "notes", "-o", "notes"], "would overwrite"),
    (["--generate-suppressions", "notes"], "notes:1"),
    (["--no-such-option"], "--help"),
    (["run.db"], "remove 'run.db'"),
])
def test_bad_usage_is_refused_before_the_program_runs(flags, complaint):
    Path("notes").write_text("precious\n")
    assert complaint in check(*flags, "--", "touch", "ran", status=FAILED).stderr
    assert os.listdir() == ["notes"] and Path("notes").read_text() == "precious\n"


def test_a_program_without_the_dashes_gets_a_hint(leaky):
    assert f"check -- {leaky}" in check(leaky, status=FAILED).stderr
    assert "-- PROGRAM" in check("make", "test", status=FAILED).stderr


@pytest.mark.parametrize("flag", ["--no-scan", "--debuginfod", "--allocator=get(size)"])
def test_an_option_for_recording_is_refused_with_a_file(flag):
    assert "no options for making one" in check(flag, "run.db", status=FAILED).stderr


@pytest.mark.unsanitized
def test_our_own_cli_does_not_leak(leaky):
    recording = cleared(leaky, "list=5", "lose=9", "grow=30")
    Path("rules").write_text("leak:lose_other\n{\nx\nMemcheck:Leak\n...\nfun:lose\n}\n")
    commands = [f"report {recording}", f"report --format json --tree {recording}",
                f"diff {recording} {recording}", f"export --format folded {recording}",
                f"sql {recording} 'SELECT * FROM leaks'", "report missing.db",
                f"check --suppressions rules --baseline {recording} --max-peak 1 --max-growth 1 {recording}",
                f"check --fail-on unfreed --generate-suppressions - {recording}"]
    commands += [f"check --format {name} {recording}" for name in ("json", "junit", "sarif", "github")]
    commands += [f"export --format {name} {recording}" for name in ("svg", "html", "pprof", "callgrind", "massif")]
    commands += [f"print {recording}"]
    script = "".join(f"{support.TOOL} {command} >/dev/null 2>&1\n" for command in commands) + ":"
    text = check("--", "sh", "-c", script, status=None, env={"G_SLICE": "always-malloc"}).stdout
    assert text.startswith(f"No leaks in {len(commands)} processes of heaptrack-c"), text


@pytest.mark.unsanitized
def test_our_own_recorder_does_not_leak(leaky):
    # The inner program belongs to the inner recorder, so the outer one cannot scan it.
    result = verdict("--allow-unscanned", "--", support.TOOL, "-q", "-o", "inner.db", leaky, "list=5",
                     status=CLEAN, env={"G_SLICE": "always-malloc"})
    assert result["processes"][0]["judged"] and result["processes"][0]["scanned"]
    check("inner.db", status=LEAKS)
