"""A process that dies by a signal is scanned, and dies as it would alone."""
import resource
import signal
from pathlib import Path

import pytest

from check_support import CLEAN, LEAKS, NO_VERDICT, check, failing, verdict
from support import ROOT, TOOL, build, query, run, tool


@pytest.fixture(scope="module")
def dying(tmp_path_factory):
    return build("dying.c", output=tmp_path_factory.mktemp("dying") / "dying")


@pytest.mark.parametrize("how", ["term", "fault", "abort", "real-time", "once", "chained", "ignored", "blocked",
                                 "through-libc"])
def test_it_behaves_as_alone_and_has_a_verdict(dying, how):
    alone = run(dying, how, status=None)
    recorded = tool("-q", "--clear", "-o", "run.db", dying, how, status=None)
    assert recorded.stdout == alone.stdout
    ending = ("signal", -alone.returncode) if alone.returncode else ("exit", 0)
    assert query("run.db", "SELECT ended, status FROM processes") == [ending]
    assert failing(verdict("run.db", status=LEAKS)) == [("direct", "lose", 111)]


@pytest.mark.unsanitized  # LeakSanitizer needs ptrace
@pytest.mark.parametrize("how", ["term", "fault"])
def test_it_has_a_verdict_without_ptrace(dying, how):
    run(build("without_ptrace.c"), TOOL, "-q", "--clear", "-o", "run.db", dying, how, status=None)
    assert failing(verdict("run.db", status=LEAKS)) == [("direct", "lose", 111)]


def test_the_report_shows_where_it_died(dying):
    tool("-q", "-o", "run.db", dying, "fault", status=128 + signal.SIGSEGV)
    (process,) = verdict("run.db", status=LEAKS)["processes"]
    assert [frame["function"] for frame in process["fatal_stack"][:2]] == ["crash_here", "main"]
    assert "*nowhere = 1;" in check("run.db", status=LEAKS).stdout


def test_a_call_through_a_null_pointer_shows_its_caller(dying):
    tool("-q", "-o", "run.db", dying, "null-call", status=128 + signal.SIGSEGV)
    (process,) = verdict("run.db", status=LEAKS)["processes"]
    assert [frame["function"] for frame in process["fatal_stack"][:2]] == ["call_nothing", "main"]


def test_a_stack_overflow_is_not_called_clean(dying):
    tool("-q", "-o", "run.db", dying, "overflow", status=128 + signal.SIGSEGV)
    check("run.db", status=NO_VERDICT)


@pytest.mark.unsanitized  # ASan forbids core files, also for its children
def test_the_core_file_shows_the_fault(dying):
    if Path("/proc/sys/kernel/core_pattern").read_text().strip() != "core":
        pytest.skip("this system sends core files elsewhere")
    limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
    tool("-q", "-o", "run.db", dying, "fault", status=128 + signal.SIGSEGV,
         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (limit, limit)))
    (core,) = Path().glob("core*")
    stacks = run("eu-stack", "--core", core, "-e", dying).stdout.split("TID")
    waiting = [line for line in stacks[2].splitlines() if "syscall_cancel" not in line]  # frames of glibc 2.41's
    assert stacks[1].splitlines()[1].endswith("crash_here") and "pause" in waiting[1]


def test_a_death_test_passes():
    Path("dies.c").write_text("""#include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        void *volatile kept;
        int main(void) { kept = malloc(9); if (!fork()) abort(); wait(0); free(kept); }""")
    assert "SIGABRT" in check("--", build(Path("dies.c").absolute()), status=CLEAN).stdout


@pytest.mark.parametrize("sender, status, output", [("self", 128 + signal.SIGTERM, ""), ("parent", 0, "0\n")])
def test_a_signal_that_came_first_wins_over_an_exit(sender, status, output):
    assert tool("-q", "-o", "run.db", build("racing_death.c"), sender, status=status).stdout == output
    check("run.db", status=CLEAN)


@pytest.mark.parametrize("where, then, status", [
    ("coroutine", "exit", 0), ("small", "exit", 0), ("gone", "exit", 0), ("small", "term", 128 + signal.SIGTERM),
    ("gone", "term", 128 + signal.SIGTERM), ("small", "crash", 128 + signal.SIGABRT)])
def test_a_thread_without_room_for_our_handlers_ends_as_alone(where, then, status):
    tool("-q", "-o", "run.db", build("no_room.c", "-Wl,-z,now"), where, then, status=status)


def test_a_debugger_sees_a_fatal_signal_once():
    program = build(ROOT / "tests" / "cases" / "end_segfault.c")
    said = tool("-q", "-o", "run.db", "gdb", "-nx", "-batch", "-ex", "run", "-ex", "continue", program).stdout
    assert said.count("received signal SIGSEGV") == 1 and "terminated with signal SIGSEGV" in said
