"""`record --cpu`: what it measures, and that the program does not notice."""
import collections
import ctypes
import os
import re
import select
import signal
import subprocess
from pathlib import Path

import pytest

from servers import Server, attached, serving
from support import (LIMIT_S, ROOT, TOOL, build, cost_under, folded, is_stopped, process_status, record, report, run,
                     tool, wait_until)

FASTEST = ["--cpu-frequency", "10000"]
ONE_SAMPLE = 40000  # Microseconds, at the most: a thread on a busy machine misses some ticks.


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    return build("cpu_time.c", f"-I{ROOT}/data/include", "-fno-plt",
                 output=tmp_path_factory.mktemp("cpu") / "cpu_time")


@pytest.fixture(scope="module")
def hazards(tmp_path_factory):
    return build("cpu_hazards.c", "-Wl,-z,now", output=tmp_path_factory.mktemp("cpu") / "cpu_hazards")


def measure(program, mode, *flags, output="run.db"):
    """Records, and returns the microseconds that the program has counted itself, by function."""
    times = collections.Counter()
    for line in tool("-q", "-o", output, "--cpu", *flags, program, mode).stdout.splitlines():
        name, time = line.split()
        times[name] += int(time)
    return times


def sites(recording, *flags):
    result = report(recording, "--by", "cpu", "--top", "0", *flags)
    return collections.Counter({site["function"]: site["value"] for site in result["sites"]})


@pytest.fixture(scope="module")
def shares(timed, tmp_path_factory):
    path = tmp_path_factory.mktemp("shares") / "run.db"
    return path, measure(timed, "shares", output=path)


def test_shares_of_several_threads_are_measured_and_sleep_is_not(shares):
    path, truth = shares
    found, total = sites(path), sum(truth.values())
    for name in "one", "two", "three":
        assert found[name] == pytest.approx(truth[name], abs=0.03 * total)
    assert cost_under(path, "sleeper", "cpu") < ONE_SAMPLE
    threads = report(path, "--by", "cpu", "--threads")["threads"]
    assert [thread["value"] for thread in threads] == pytest.approx([total / 3] * 3, rel=0.5)
    callers = {stack[-3] for stack in folded(path, "cpu") if stack[-1] == "three"}
    assert len(callers) == 3 and {"main", "iso_worker"} < callers
    assert not any(stack[0] == "[stack cut]" for stack in folded(path, "cpu") if stack[-1] == "three")


def test_every_view_has_the_cost(shares):
    path, _ = shares
    found = sites(path)
    total = sum(found.values())
    assert report(path)["totals"]["cpu"] == total
    assert re.search(r"^CPU time .*\n.* three ", tool("report", path).stdout, re.M)
    flat = report(path, "--by", "cpu", "--flat", "--top", "0")["functions"]
    assert (flat[0]["function"], flat[0]["self"]) == ("three", found["three"])
    assert next(row for row in flat if row["function"] == "worker")["value"] > 0.95 * total
    callers = report(path, "--by", "cpu", "--callers", "three")
    assert callers["callers"][0]["function"] == "worker" and callers["lines"][0]["file"].endswith("cpu_time.c")
    assert "three" in tool("report", "--by", "cpu", "--tree", path).stdout
    assert report(path, "--by", "cpu", "--processes")["processes"][0]["value"] == total
    by_site = tool("sql", "--format", "csv", path, "SELECT sum(cpu) FROM stacks WHERE site = 'three'")
    assert int(by_site.stdout.split()[1]) == found["three"]
    for name in "svg", "dot", "callgrind", "html":
        assert "three" in tool("export", "--format", name, "--cost", "cpu", path).stdout
    tool("export", "--format", "pprof", "--cost", "cpu", "-o", "cpu.pb.gz", path)
    assert re.search(rf"^ *{found['three']}us .* three$",
                     run("go", "tool", "pprof", "-top", "-unit=us", "cpu.pb.gz").stdout, re.M)


def test_ranges_add_up(shares):
    path, _ = shares
    parts = [sites(path, "--to", "30%"), sites(path, "--from", "30%", "--to", "61%"), sites(path, "--from", "61%")]
    assert sum(parts, collections.Counter()) == sites(path)
    assert sites(path, "--at", "30%") == parts[0]


def test_pauses_marks_and_diff(timed, shares):
    truth = measure(timed, "phases", "--paused")
    before, after = sites("run.db", "--to", "mark:middle"), sites("run.db", "--from", "mark:middle")
    assert before["two"] == pytest.approx(truth["two"], abs=ONE_SAMPLE)
    assert after["three"] == pytest.approx(truth["three"], abs=ONE_SAMPLE)
    assert not any((before["one"], before["three"], after["one"], after["two"]))
    assert re.search(r"[-−]\d.* three ", tool("diff", "--by", "cpu", shares[0], "run.db").stdout)


def test_forked_and_executed_programs_are_sampled_through_a_raw_file(timed):
    truth = measure(timed, "tree", "--raw", output="run.raw")
    tool("import", "-o", "run.db", "run.raw")
    for name, time in truth.items():
        assert sites("run.db")[name] == pytest.approx(time, abs=ONE_SAMPLE)


def test_brief_threads_are_counted_and_leave_no_timers(timed):
    assert measure(timed, "brief")["timers"] == 1
    (brief,) = report("run.db")["unsampled_threads"]
    assert brief["reason"] == "brief" and 20 < brief["threads"] <= 201 and brief["cpu"] > 0


def test_the_allocators_time_goes_to_its_caller(timed):
    measure(timed, "churn")
    result = report("run.db", "--by", "cpu", "--advice")
    in_allocator = result["allocator_cpu"]
    assert in_allocator["sites"][0]["function"] == "churn"
    assert in_allocator["sites"][0]["value"] > 0.7 * sites("run.db")["churn"]
    assert not any("calloc" in name for stack in folded("run.db", "cpu") for name in stack)
    (advice,) = result["advice"]
    assert advice["saves_cpu"] == pytest.approx(in_allocator["sites"][0]["value"], rel=0.01)
    assert "of the CPU time" in advice["text"]
    assert re.search(r"^In malloc and free .*\n.* churn ", tool("report", "run.db").stdout, re.M)


@pytest.mark.unsanitized
@pytest.mark.parametrize("flags", [[], ["--sample"]], ids=["exact", "sampled"])
def test_the_hooks_time_is_left_out(timed, flags):
    truth = measure(timed, "small", *flags)
    result = report("run.db", "--by", "cpu")
    assert {site["function"] for site in result["allocator_cpu"]["sites"]} >= {"take_all", "free_all"}
    assert not any({"take_all", "free_all"} & set(stack[:-1]) for stack in folded("run.db", "cpu"))
    assert flags or result["totals"]["cpu"] < 0.9 * truth["all"]


@pytest.mark.unsanitized
def test_a_linked_in_allocators_unsampled_frees_go_to_their_caller():
    measure(build("cpu_time.c", f"-I{ROOT}/data/include", "-l:libjemalloc_pic.a", "-lm"), "small", "--sample")
    assert "free_all" in {site["function"] for site in report("run.db", "--by", "cpu")["allocator_cpu"]["sites"]}


@pytest.mark.unsanitized
def test_a_scripts_time_goes_to_its_functions():
    Path("spin.py").write_text("def spin():\n    n = 0\n    for i in range(5000000):\n        n ^= i\n\n\nspin()\n")
    record("/usr/bin/python3", "spin.py", flags=FASTEST)
    assert sites("run.db").most_common(1)[0][0] == "spin"


@pytest.mark.unsanitized
@pytest.mark.parametrize("mode", ["sleeps", "own_profiler", "all_blocked", "small_stack", "coroutine", "signal_stack",
                                  "changes_user", "exits_while_busy", "everywhere", "no_perf", "exec_with_pending",
                                  "exit_in_handler", "seems_to_restart"])
def test_the_program_does_not_notice(hazards, mode):
    result = report(record(hazards, mode, flags=FASTEST))
    assert result["complete"] and result["totals"]["lost"] == 0
    assert cost_under("run.db", "work", "cpu") > 0


@pytest.mark.unsanitized
@pytest.mark.parametrize("flags", [[], ["--sample"]], ids=["exact", "sampled"])
def test_a_signal_stack_that_is_freed_is_no_longer_used(hazards, flags):
    assert cost_under(record(hazards, "freed_signal_stack", flags=FASTEST + flags), "work", "cpu") > 0


@pytest.mark.unsanitized
def test_a_signal_stack_that_a_linked_in_allocator_gets_back_is_no_longer_used():
    program = build("cpu_hazards.c", "-l:libjemalloc_pic.a", "-lm")
    assert cost_under(record(program, "freed_signal_stack", flags=FASTEST + ["--sample"]), "work", "cpu") > 0


@pytest.mark.unsanitized
def test_a_thread_whose_signal_stack_another_has_freed_is_not_sampled_until_it_has_a_new_one(hazards):
    rows = report(record(hazards, "others_signal_stack", flags=FASTEST))["unsampled_threads"]
    assert [row["threads"] for row in rows if row["reason"] == "signal_stack" and row["cpu"]] == [1]
    assert cost_under("run.db", "work", "cpu") > 0


@pytest.mark.unsanitized
def test_the_time_before_an_exit_that_no_hook_sees_is_reported(hazards):
    truth = int(tool("-q", "-o", "run.db", "--cpu", hazards, "raw_exit").stdout)
    (time,) = [row["cpu"] for row in report("run.db")["unsampled_threads"] if row["reason"] == "cut_off"]
    assert truth - ONE_SAMPLE < time < truth + 2 * ONE_SAMPLE
    assert re.search(r"Not sampled: at least .* of CPU time", tool("report", "run.db").stdout)


@pytest.mark.unsanitized
def test_a_handler_that_is_about_to_begin_gets_no_time(hazards):
    found = sites(record(hazards, "own_thread_timer", flags=FASTEST))
    assert found["work"] > found["count_tick"]


@pytest.mark.unsanitized
def test_time_in_the_vdso_is_one_functions(hazards):
    stacks = folded(record(hazards, "reads_clock", flags=FASTEST), "cpu")
    # Some kernels' functions there only jump to unnamed ones.
    names = {stack[-1] for stack in stacks if "reads_clock" in stack[:-2]}
    assert 1 <= len(names) <= 4


@pytest.mark.unsanitized
def test_our_stops_deliver_no_sample_into_a_sleeping_call(hazards):
    with serving(TOOL, "-q", *FASTEST, "-o", "run.db", hazards, "polls") as server:
        for command in [["snapshot"], ["-o", "second.db", "-p"]] * 4:
            wait_until(lambda: "(cpu_hazards) S" in Path(f"/proc/{server.pid}/stat").read_text())
            done = tool(*command, server.pid, status=None)
            assert "0 B lost" in done.stdout or "recorded already" in done.stderr
            assert server.ask("") == server.pid


@pytest.mark.unsanitized
@pytest.mark.parametrize("mode", ["polls", "ppolls", "selects"])
def test_a_stop_signal_delivers_no_sample_into_a_sleeping_call(hazards, mode):
    with serving(TOOL, "-q", *FASTEST, "-o", "run.db", hazards, mode) as server:
        for _ in range(10):
            wait_until(lambda: process_status(server.pid)["State"].startswith("S"))
            os.kill(int(server.pid), signal.SIGSTOP)
            wait_until(lambda: is_stopped(server.pid))
            os.kill(int(server.pid), signal.SIGCONT)
            assert server.ask("") == server.pid


@pytest.mark.unsanitized
@pytest.mark.parametrize("mode", ["is_interrupted", "is_interrupted_beside_thread"])
def test_a_handler_still_interrupts_a_sleeping_call(hazards, mode):
    with serving(TOOL, "-q", *FASTEST, "-o", "run.db", hazards, mode) as server:
        pid = int(server.pid)
        for _ in range(30):
            # A thread that is awake may take the signal, even without a sample.
            wait_until(lambda: all(process_status(tid)["State"].startswith("S")
                                   for tid in os.listdir(f"/proc/{pid}/task")))
            if mode == "is_interrupted":  # A thread's own signal comes before the sample, and a process's after.
                assert ctypes.CDLL(None).tgkill(pid, pid, signal.SIGUSR1) == 0
            else:
                os.kill(pid, signal.SIGUSR1)
            assert select.select([server.process.stdout], [], [], LIMIT_S)[0]
            assert server.process.stdout.readline().strip() == server.pid


@pytest.mark.parametrize("mode, reason, threads", [
    ("tiny_signal_stack", "signal_stack", 1), ("no_sigreturn", "seccomp", 2), ("no_timers", "no_timer", 1),
    ("blocks_by_system_call", "no_signal", 1), ("raw_thread", "unseen", 1)])
def test_threads_that_cannot_be_sampled_are_counted(hazards, mode, reason, threads):
    rows = report(record(hazards, mode, flags=FASTEST))["unsampled_threads"]
    assert {row["reason"]: row["threads"] for row in rows}[reason] == threads
    assert f"Not sampled: {threads} thread" in tool("report", "run.db").stdout


@pytest.mark.parametrize("mode", ["lose", "leak_on_signal_stack"])
def test_a_samples_registers_keep_no_block_reachable(hazards, mode):
    assert report(record(hazards, mode, flags=FASTEST))["totals"]["lost"] == 4321


def timers_of(pid):
    return Path(f"/proc/{pid}/timers").read_text().count("ID:")


@pytest.mark.unsanitized
def test_attaching_samples_running_threads_and_leaves_no_timer():
    with serving(build("server.c"), "2") as server:
        for output in "first.db", "second.db":
            with attached(server, output, ["--cpu"]):
                wait_until(lambda: cost_under(output, "churn", "cpu"))
            wait_until(lambda: server.ask("hooked") == "no" and timers_of(server.pid) == 0)


@pytest.mark.unsanitized
def test_pprof_reads_the_next_second_and_the_program_outlives_the_recorder(hazards):
    pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
    with subprocess.Popen([TOOL, "--cpu", "--serve", "0", "-o", "run.db", hazards, "serves"], text=True,
                          **pipes) as recorder:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/debug/pprof/", recorder.stderr.readline())[0] + "profile"
            server = Server(recorder)

            def pprof(seconds):
                return run("go", "tool", "pprof", "-top", f"{url}?seconds={seconds}", status=None,
                           env={"PPROF_TMPDIR": str(Path.cwd()), "no_proxy": "*"})
            top = wait_until(lambda: " work\n" in (text := pprof(1).stdout) and text)
            assert "Type: cpu" in top and "Duration: 1s" in top
            assert "from 1 to 3600" in pprof(9999).stderr
        finally:
            recorder.kill()
        wait_until(lambda: timers_of(server.pid) == 0)
        assert recorder.communicate("", LIMIT_S)[0] == "well\n"


def test_a_recording_without_samples_says_how_to_get_them(demo_recording):
    assert "record --cpu" in tool("report", "--by", "cpu", demo_recording, status=None).stderr
    assert report(demo_recording)["totals"].get("cpu") is None
    assert "from 1 to" in tool("--cpu-frequency", "0", "true", status=125).stderr
