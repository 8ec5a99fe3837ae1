"""Attaching, snapshots, the installed header, and mappings.

ATTACH_ROUNDS sets how often a busy process is attached to."""
import os
import signal
from pathlib import Path

import pytest

from servers import attached, serving
from support import (ROOT, TOOL, build, cost_under, is_pending, is_stopped, process_status, query, record, report, run,
                     tool, wait_until)

ROUNDS = int(os.environ.get("ATTACH_ROUNDS", 3))
INCLUDE = f"-I{ROOT}/data/include"


def wait_until_unhooked(server):
    wait_until(lambda: server.ask("hooked") == "no")


@pytest.mark.parametrize("libraries", [[], ["-Wl,--no-as-needed", "-ljemalloc"]], ids=["glibc", "jemalloc"])
@pytest.mark.unsanitized
def test_busy_threads_come_to_no_harm(libraries):
    with serving(build("server.c", *libraries), "3", "end") as server:
        for _ in range(ROUNDS):
            assert tool("-q", "-o", "run.db", "--pid", server.pid, "--duration", "50ms").stderr == ""
            result = report("run.db")
            assert result["complete"] and result["totals"]["lost"] is None
            assert result["totals"]["allocations"] > 0 and result["totals"]["peak"] < 3 * 256 * 3100
    assert query("run.db", "SELECT source, began, ended FROM run, processes") == [("attach", "attach", "running")]


@pytest.mark.unsanitized
def test_further_attaches_take_no_more_of_the_programs_memory():
    with serving(build("server.c"), "0") as server:
        def attach_twice():
            for _ in range(2):
                tool("-q", "-o", "run.db", "-p", server.pid, "--duration", "1ms")
            return process_status(server.pid)["VmSize"]

        assert attach_twice() == attach_twice()


def test_libraries_of_libraries_are_not_taken_for_plugins():
    inner = build("vanishing.c", "-DPLUGIN=unused", "-shared", "-fPIC", "-Wl,-z,lazy", output="libinner.so")
    for name in "libmiddle.so", "libouter.so":
        inner = build("recurse.c", "-shared", "-fPIC", "-Wl,--no-as-needed", inner, output=name)
    with serving(build("server.c", "-Wl,--no-as-needed", "-ljemalloc", inner), "1") as server:
        assert tool("-q", "-o", "run.db", "-p", server.pid, "--duration", "20ms").stderr == ""


def test_forking_program_with_allocator_variables_comes_to_no_harm():
    with serving(build("awkward_target.c")) as server:
        for _ in range(max(ROUNDS, 6)):
            tool("-q", "-o", "run.db", "-p", server.pid, "--duration", "20ms")
        # The program may spend all of so brief an attach waiting for one child.
        with attached(server, "last.db") as recorder:
            wait_until(lambda: cost_under("last.db", "with_header", "allocations"))
        assert recorder.returncode == 0


def test_stop_signal_does_not_hang_the_attached_process():
    with serving(build("server.c"), "2") as server, attached(server) as recorder:
        recorder.send_signal(signal.SIGTSTP)
        wait_until(lambda: not is_pending(recorder.pid, signal.SIGTSTP))
        try:
            assert not is_stopped(recorder.pid)
            assert server.ask("leak") == "done"
            # Only a recorder that has run on after the signal can store that block.
            wait_until(lambda: is_stopped(recorder.pid) or cost_under("run.db", "leak_now", "allocations"))
            assert not is_stopped(recorder.pid)
        finally:
            recorder.send_signal(signal.SIGCONT)  # A stopped recorder could not be ended.


def test_growth_from_before_the_attach_ranks_first():
    with serving(build("server.c"), "2") as server:
        wait_until(lambda: server.ask("grown") == "yes")
        tool("-q", "-o", "run.db", "-p", server.pid, "--duration", "2s")
    assert report("run.db", "--by", "growth")["sites"][0]["function"] == "grow"


def test_later_libraries_are_covered_and_protections_and_slots_are_restored():
    plugin = build("vanishing.c", "-DPLUGIN=in_plugin", "-shared", "-fPIC", output="plugin.so")
    program = build("server.c", "-Wl,-z,now")
    with serving(program, "0") as server:
        def protections():
            lines = Path(f"/proc/{server.pid}/maps").read_text().splitlines()
            return [line for line in lines if line.endswith((str(program), "libc.so.6", "x86-64.so.2"))]

        before = protections()
        with attached(server) as recorder:
            assert server.ask("hooked") == "yes" and protections() == before
            assert server.ask(f"load {plugin}") == server.ask("leak") == "done"
            assert "being recorded already" in tool("-o", "second.db", "-p", server.pid, status=125).stderr
        assert recorder.returncode == 0 and not Path("second.db").exists()
        wait_until_unhooked(server)
    assert cost_under("run.db", "in_plugin", "allocated") == 321
    assert cost_under("run.db", "leak_now", "unfreed") == 7777


def test_sigint_detaches_a_scripts_background_job():
    with serving(build("server.c"), "0") as server:
        run("sh", "-c", f"mkfifo said; {TOOL} -p {server.pid} -o run.db 2>said & "
                        "{ read line; kill -INT $!; cat; } <said; wait $!")
    assert report("run.db")["complete"]


def test_sleep_is_neither_cut_short_nor_failed():
    with serving(build("server.c"), "0") as server:
        assert server.ask("sleep") == "sleeping"
        tool("-q", "-o", "run.db", "-p", server.pid, "--duration", "100ms")
        assert server.process.stdout.readline() == "done\n"


def test_killed_recorder_still_detaches_and_another_can_attach():
    with serving(build("server.c"), "2") as server:
        with attached(server) as recorder:
            recorder.kill()
        wait_until_unhooked(server)
        with attached(server, "again.db"):
            server.ask("leak")
    assert cost_under("again.db", "leak_now", "allocations") == 1


def test_refusals_say_why():
    with serving(build("server.c", "-static"), "0") as server:
        assert "statically linked" in tool("-p", server.pid, status=125).stderr
    with serving(TOOL, "-q", "-o", "run.db", build("server.c"), "0") as server:
        assert "being recorded already" in tool("-p", server.pid, status=125).stderr
    assert "no such process" in tool("-p", server.pid, status=125).stderr
    assert "not a process id" in tool("-p", "server", status=125).stderr
    assert "--duration needs --pid" in tool("--duration", "1s", "true", status=125).stderr
    assert not list(Path().glob("heaptrack.*"))


@pytest.mark.unsanitized  # LeakSanitizer needs ptrace
def test_refusal_without_ptrace():
    with serving(build("server.c"), "0") as server:
        assert "sudo" in run(build("without_ptrace.c"), TOOL, "-p", server.pid, status=125).stderr


@pytest.mark.parametrize("threads", ["0", "3"])
def test_snapshot_finds_a_leak_in_a_server_that_carries_on(threads):
    with serving(TOOL, "-q", "--clear", "-o", "run.db", build("server.c"), threads) as server:
        assert tool("snapshot", server.pid).stdout.startswith("0 B lost")
        server.ask("leak")
        assert tool("snapshot", server.pid).stdout.startswith("7.78 kB lost")
        assert query("run.db", "SELECT function FROM leaks JOIN leak_frames ON leak = id "
                               "WHERE kind = 'direct' AND level = 0") == [("leak_now",)]
        assert "leak_now" in tool("check", "run.db", status=23).stdout
        assert server.ask("still there?") == "done"
    assert query("run.db", "SELECT final FROM scans") == [(0,), (0,), (1,)]


@pytest.mark.unsanitized
def test_snapshot_sees_pointers_in_vector_registers():
    with serving(TOOL, "-q", "-o", "run.db", build("rotating.c")) as server:
        for _ in range(4):
            assert tool("snapshot", server.pid).stdout.startswith("0 B lost")


def test_snapshot_of_a_raw_recording_is_for_import():
    with serving(TOOL, "-q", "--raw", "-o", "run.raw.zst", build("server.c"), "0") as server:
        server.ask("leak")
        assert f"heaptrack-c import {Path('run.raw.zst').absolute()}" in tool("snapshot", server.pid).stderr
        tool("import", "run.raw.zst")
        assert "leak_now" in tool("check", "run.db", status=23).stdout


def test_snapshot_says_why_not():
    with serving(build("server.c"), "0") as server:
        assert "not being recorded" in tool("snapshot", server.pid, status=1).stderr
        with attached(server):
            assert "attached" in tool("snapshot", server.pid, status=1).stderr
    tool("snapshot", "soon", status=2)
    assert "once for each process" in tool("snapshot", server.pid, server.pid, status=2).stderr


def test_process_that_outlives_the_wait_is_scanned():
    script = f"mkfifo answers; exec 4<&0; (echo leak; cat <&4) | {build('server.c')} 1 >answers 2>&1 & " \
             "exec 3<answers; read pid <&3; read done <&3; cat <&3 >/dev/null 2>&1 &"
    reader, writer = os.pipe()
    with open(reader), open(writer, "w"):  # The server runs until these are closed.
        recording = record("sh", "-c", f"exec >/dev/null 2>&1; {script}", flags=["--clear", "--linger", "0"],
                           stdin=reader)
    assert query(recording, "SELECT ended, not_scanned FROM processes WHERE executable LIKE '%server'") == [
        ("running", None)]
    assert cost_under(recording, "leak_now", "lost") == 7777


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-fno-pie"], ["-static"]], ids=" ".join)
def test_header_does_nothing_alone_and_pauses_and_marks_when_recorded(flags):
    program = build("annotated.c", INCLUDE, *flags)
    run(program, "pause")
    if "-static" in flags:
        return
    recording = record(program, "pause", flags=["--paused"])
    totals = report(recording)["totals"]
    assert [totals[cost] for cost in ("allocations", "allocated", "unfreed", "lost")] == [3, 700, 500, 400]
    assert report(recording, "--from", "mark:first 'mark'", "--to", "mark:second")["totals"]["allocated"] == 300
    assert "it has first 'mark', second" in tool("report", "--at", "mark:third", recording, status=2).stderr


@pytest.mark.parametrize("language", [["-x", "c", "-std=c99"], ["-x", "c++", "-std=c++11"]], ids=" ".join)
def test_header_is_clean(language):
    run("gcc", *language, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", INCLUDE, "-",
        input='#include <heaptrack-c.h>\nint main(void) { heaptrack_c_mark("a"); return 0; }\n')


def test_pooled_bytes_do_not_count_twice():
    recording = record(build("annotated.c", INCLUDE), "pools")
    result = report(recording)
    assert result["complete"] and result["totals"]["unfreed"] == result["totals"]["peak"] == 100500
    assert cost_under(recording, "make_arena", "lost") == 100000
    assert cost_under(recording, "carve", "allocations") == 91
    assert cost_under(recording, "move_as_heaptrack", "unfreed") == 500


def test_lsan_calls_excuse_leaks():
    recording = record(build("annotated.c", INCLUDE), "lsan")
    assert cost_under(recording, "inside", "lost") == 0 and cost_under(recording, "inside", "unfreed") == 700
    assert cost_under(recording, "outside", "lost") == 800


def test_mappings_are_charged_to_their_stacks():
    recording = record(build("mappings.c"), flags=["--mmap"])
    changes = [change // 65536 for change, in query(recording, "SELECT change FROM mappings ORDER BY rowid")]
    assert changes == [10, -3, -1, 1, 1, -1, 20]
    assert report(recording)["totals"]["allocations"] == 1
    assert query(record(build("mappings.c")), "SELECT count(*) FROM mappings") == [(0,)]
