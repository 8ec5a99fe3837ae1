"""--sample, and other tools' sampled profiles."""
import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import estimates
from support import (LIMIT_S, ROOT, TOOL, build, cost_under, is_stopped, query, record, report, run, tool,
                     wait_until)

FILLED = 100_000_000


def sampled(*command, interval="16KiB", **options):
    """The seed is fixed, and so are the results, as long as the samples fit a ring: up to 5,000 do."""
    return record(*command, flags=["--sample-interval", interval, "--sample-seed", "1"], **options)


def site(recording, function, cost, *flags):
    sites = report(recording, "--by", cost, "--top", "100", *flags)["sites"]
    return next((each for each in sites if each["function"] == function), {"value": 0, "error": 0})


def assert_near(found, truth):
    """Twice the stated error is four standard deviations."""
    assert abs(found["value"] - truth) <= 2 * found["error"] < truth


@pytest.fixture
def steps():
    return build("sampled_steps.c", f"-I{ROOT}")


@contextlib.contextmanager
def stepping(*command, **options):
    """Yields the process, and a function that has the program take steps."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options) as process:
        def take(letters):
            for letter in letters:
                process.stdin.write(letter)
                process.stdin.flush()
                assert process.stdout.readline() == letter + "\n"
        try:
            yield process, take
            process.stdin.close()
            assert process.wait(LIMIT_S) == 0
        finally:
            process.kill()


@pytest.mark.unsanitized
def test_estimates_are_unbiased_and_their_errors_hold():
    rows = estimates.measure(seeds=20, interval="16KiB")
    assert len(rows) == 15
    for row in rows:
        assert abs(row.bias) <= 4.5 * row.standard_error + 1e-6, row
    assert sum(row.covered for row in rows) / len(rows) >= 0.93


@pytest.mark.parametrize("flags, library", [
    ([], "libjemalloc.so.2"), ([], "libtcmalloc_minimal.so.4"), ([], "libmimalloc.so"),
    (["-l:libjemalloc_pic.a", "-lm"], "")], ids=["jemalloc", "tcmalloc", "mimalloc", "static"])
def test_each_allocators_blocks_have_one_chance(flags, library):
    recording = sampled("env", f"LD_PRELOAD={library}", build("sampled_sites.c", *flags))
    assert report(recording)["complete"]
    assert_near(site(recording, "resized", "allocated"), 2 * 2000 * 2000)
    assert_near(site(recording, "resized", "unfreed"), 2000 * 1500)
    assert_near(site(recording, "aligned", "unfreed"), 2000 * 1024)
    assert site(recording, "huge", "unfreed")["value"] == 40_000_000


def test_the_error_of_a_count_allows_for_tiny_blocks_without_a_sample():
    Path("two.c").write_text("""
        #include <stdlib.h>
        void *volatile sink;
        volatile size_t sizes[] = {16, 16, 16, 1 << 16};
        int main() { for (int i = 0; i < 4000; i++) free(sink = malloc(sizes[i % 4])); }""")
    found = site(sampled(build(Path("two.c").absolute()), interval="512KiB"), "main", "allocations")
    assert found["value"] < 2000 and found["value"] + found["error"] > 4000


def test_the_live_lines_call_the_heap_estimated(steps):
    with stepping(TOOL, "--live", "--sample", "-q", "-o", "run.db", steps, stderr=subprocess.PIPE) as (recorder, take):
        take("f")
        assert ": estimated heap " in recorder.stderr.readline()


def test_new_and_delete():
    Path("new.cpp").write_text("""
        char *volatile sink;
        int main() { for (int i = 0; i < 20000; i++) { sink = new char[1000]; if (i % 4) delete[] sink; } }""")
    recording = sampled(build(Path("new.cpp").absolute()))
    assert_near(site(recording, "main", "allocations"), 20000)
    assert_near(site(recording, "main", "unfreed"), 5_000_000)


def test_replays_agree_with_the_stored_sums(steps):
    recording = sampled(steps, interval="128KiB", input="fcec")
    whole = report(recording)["totals"]
    replayed = report(recording, "--min-size", "0", "--max-size", "1GB")["totals"]
    for cost in "peak", "allocations", "allocated", "unfreed":
        assert replayed[cost] == whole[cost]
    assert site(recording, "fill", "unfreed")["value"] == 0
    assert_near(site(recording, "fill", "peak"), FILLED)
    assert_near(site(recording, "churn", "short-lived"), 200_000)
    weighed = tool("sql", "--format", "csv", recording,
                   "SELECT sum(weight), max(temporary) IS NULL FROM allocations WHERE size = 1000").stdout
    blocks, lacks_temporary = weighed.splitlines()[1].split(",")
    assert float(blocks) == pytest.approx(300_000, rel=0.1) and lacks_temporary == "1"


def test_estimates_are_marked_and_what_a_sample_cannot_know_is_absent(steps):
    summary = tool("--sample", "--sample-seed", "1", "-o", "run.db", steps, input="f").stderr
    assert summary.count("estimated") == 3 and "temporary" not in summary
    found = report("run.db")
    assert found["sample_interval"] == 512 << 10 and found["dropped_samples"] == 0
    assert [found["totals"][cost] for cost in ("temporary", "lost", "reachable")] == [None] * 3
    text = tool("report", "run.db").stdout
    assert "figures are estimates" in text and re.search(r"fill +sampled_steps.c:\d+ +±\d+%", text)
    for name in "callgrind", "svg":
        assert "figures are estimates" in tool("export", "--format", name, "run.db").stdout
    assert "figures are estimates" in tool("export", "--format", "folded", "run.db").stderr
    assert "only a sample" in tool("report", "--by", "temporary", "run.db", status=1).stderr
    assert "only a sample" in tool("report", "--advice", "run.db", status=1).stderr
    assert report(record(steps, output="exact.db", input="f"))["sample_interval"] is None
    assert re.search(r"estimates\n(.*\n)* +peak .* within error", tool("diff", "exact.db", "run.db").stdout)


def test_check_gives_no_leak_verdict_and_judges_only_clear_budgets(steps):
    recording = sampled(steps, input="f")
    for flags in [], ["--fail-on", "unfreed"]:
        assert "cannot show leaks" in tool("check", *flags, recording, status=24).stdout
    page = tool("export", "--format", "html", recording).stdout
    assert re.search(r'"remark">a sample of the blocks[^<]* --sample<', page)
    tool("check", "--fail-on", "none", "--max-lost", "1", recording, status=24)
    peak = str(report(recording)["totals"]["peak"] + 1)
    for budget, status in ("50MB", 23), (peak, 24), ("200MB", 0):
        tool("check", "--fail-on", "none", "--max-peak", budget, recording, status=status)


@contextlib.contextmanager
def stopped(recorder):
    os.kill(recorder.pid, signal.SIGSTOP)
    try:
        wait_until(lambda: is_stopped(recorder.pid))
        yield
    finally:
        os.kill(recorder.pid, signal.SIGCONT)


def test_a_stopped_recorder_holds_nothing_up_and_loses_no_free(steps):
    with stepping(TOOL, "-q", "--sample-interval", "1KiB", "-o", "run.db", steps) as (recorder, take):
        take("f")
        wait_until(lambda: Path("run.db").exists() and site("run.db", "fill", "unfreed")["value"])
        with stopped(recorder):
            take("cec")
        wait_until(lambda: site("run.db", "fill", "unfreed")["value"] == 0)
    found = report("run.db")
    assert found["dropped_samples"] > 50_000 and "dropped" in tool("report", "run.db").stdout
    assert found["complete"] and query("run.db", "SELECT count(*) FROM threads") == [(1,)]


def test_programs_start_while_the_recorder_is_stopped_and_are_listed():
    """The first fork and the first library time out side by side, and nothing waits after them."""
    script = """if True:
        import ctypes, os, subprocess, sys
        def start_programs(count):
            for _ in range(count):
                assert subprocess.run(["/bin/true"]).returncode == 0
                assert os.waitpid(os.posix_spawn("/bin/true", ["true"], os.environ), 0)[1] == 0
        print(flush=True)
        input()
        if not os.fork():
            os._exit(0)
        ctypes.CDLL("libmimalloc.so")
        os.wait()
        start_programs(10)
        print(flush=True)
        while input():
            start_programs(1)
            print(flush=True)"""
    with subprocess.Popen([TOOL, "-q", "--sample", "-o", "run.db", "/usr/bin/python3", "-c", script], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        def go_on(line):
            print(line, file=recorder.stdin, flush=True)
            assert recorder.stdout.readline() == "\n"
        recorder.stdout.readline()
        with stopped(recorder):
            go_on("")
        wait_until(lambda: go_on("more") or Path("run.db").exists() and len(report("run.db")["processes"]) > 18)
        go_on("more")
        recorder.communicate("\n", LIMIT_S)
    assert recorder.returncode == 0 and "an allocator went unhooked" in report("run.db")["problem"]
    rows = query("run.db", "SELECT began, command, not_recorded FROM processes ORDER BY id")
    assert [why for began, _, why in rows if began == "fork"] in (
        ["the recorder did not answer when it started"], ["it never reached the recorder"])
    assert ("spawn", "(further programs)", "the recorder did not answer when it started") in rows
    assert rows[-1][2] is None or rows[-2][2] is None


def test_a_forked_child_has_samples_of_its_own(steps):
    recording = sampled(steps, input="fkk")
    assert_near(site(recording, "in_child", "unfreed"), 2 * FILLED // 10)
    first, second = query(recording, "SELECT allocated FROM processes WHERE began = 'fork'")
    assert first != second


def test_a_servers_title_loses_its_padding(steps):
    with stepping(steps, "title", *[""] * 9) as (program, take):
        take("x")
        with subprocess.Popen([TOOL, "--sample", "-o", "run.db", "-p", str(program.pid)], stderr=subprocess.PIPE,
                              text=True) as recorder:
            assert "recording process" in recorder.stderr.readline()
            recorder.terminate()
            recorder.communicate(timeout=LIMIT_S)
    assert query("run.db", "SELECT run.command, processes.command FROM run, processes") == [(f"{steps} title",) * 2]


def test_attaching_with_and_without_sampling_in_turn(steps):
    with stepping(steps) as (program, take):
        take("c")
        for flags in ["--sample-interval", "1GiB"], [], ["--sample-interval", "64KiB"]:
            with subprocess.Popen([TOOL, *flags, "--sample-seed", "1", "-o", "run.db", "-p", str(program.pid)],
                                  stderr=subprocess.PIPE, text=True) as recorder:
                assert "recording process" in recorder.stderr.readline()
                take("fe")
                recorder.terminate()
                recorder.communicate(timeout=LIMIT_S)
            found = site("run.db", "fill", "allocated")
            assert site("run.db", "fill", "unfreed")["value"] == 0
            if not flags:
                assert found["value"] == FILLED
        assert_near(found, FILLED)


def test_a_pools_bytes_count_once(steps):
    recording = sampled(steps, input="hm")
    assert cost_under(recording, "heap_pool", "unfreed") == 1_000_000
    assert cost_under(recording, "mapped_pool", "unfreed") == pytest.approx(1_000_000, rel=0.5)
    assert cost_under(recording, "mapped_pool", "allocated") == pytest.approx(20_000_000, rel=0.15)


def test_a_raw_recording_keeps_its_weights(steps):
    tool("-q", "--sample", "--sample-seed", "1", "--raw", "-o", "raw.zst", steps, input="f")
    tool("import", "-o", "run.db", "raw.zst")
    assert_near(site("run.db", "fill", "peak", "--min-size", "1000"), FILLED)


@pytest.mark.parametrize("flags, cause", [
    (["--sample-interval", "0"], "from 1 byte to 1 GiB"), (["--sample-interval", "lots"], "--sample-interval"),
    (["--sample", "--inspect"], "needs every block"), (["--sample", "--mmap"], "give one of the two")])
def test_mistakes(flags, cause):
    assert cause in tool(*flags, "true", status=125).stderr


@pytest.mark.parametrize("accumulates", ["false", "true"])
def test_a_jemalloc_profile_is_scaled_as_jeprof_does(steps, accumulates):
    settings = f"prof:true,prof_final:true,lg_prof_sample:16,prof_prefix:je,prof_accum:{accumulates}"
    run(steps, input="fc", env={"LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF": settings})
    profile, = Path().glob("je.*.heap")
    tool("import", "-o", "run.db", profile)
    theirs = run("jeprof", "--text", "--show_bytes", steps, profile).stdout
    found = report("run.db")
    assert found["complete"] and found["sample_interval"] == 1 << 16
    assert found["totals"]["unfreed"] == pytest.approx(int(re.search(r"Total: (\d+)", theirs)[1]), abs=10)
    assert_near(site("run.db", "fill", "unfreed"), 102_400_000)
    if accumulates == "true":
        assert_near(site("run.db", "churn", "allocations"), 100_000)
    else:
        assert found["totals"]["allocations"] is None


def test_a_tcmalloc_sample():
    """The blocks fill their size class. tcmalloc samples by that, but lists the size that was asked for."""
    Path("sample.cpp").write_text("""
        #include <gperftools/malloc_extension.h>
        #include <cstdio>
        char *volatile sink;
        __attribute__((noinline)) void fill() { for (int i = 0; i < 100000; i++) sink = new char[1024]; }
        int main() {
            delete[] (sink = new char[20 << 20]); /* its first gap is 16 MiB, whatever is set */
            fill();
            std::string text;
            MallocExtension::instance()->GetHeapSample(&text);
            fputs(text.c_str(), stdout);
        }""")
    program = build(Path("sample.cpp").absolute(), "-ltcmalloc")
    Path("sample.heap").write_text(run(program, env={"TCMALLOC_SAMPLE_PARAMETER": "65536"}).stdout)
    tool("import", "-o", "run.db", "sample.heap")
    assert report("run.db")["complete"]
    assert_near(site("run.db", "fill", "unfreed"), 102_400_000)
