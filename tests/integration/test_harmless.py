"""What stopping, scanning and attaching must not do to a program."""
import os
import signal
import subprocess
from pathlib import Path

import pytest

from servers import attached, serving
from support import LIMIT_S, TOOL, build, cost_under, is_stopped, process_status, query, report, run, tool, wait_until

FUTEX = "202"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    return {name: build(f"{name}.c", output=folder / name) for name in ("transfer", "sandboxed")}


def calls_of(pid):
    return [path.read_text().split()[0] for path in Path(f"/proc/{pid}/task").glob("*/syscall")]


def wait_until_blocked(pid):
    wait_until(lambda: "running" not in calls_of(pid))


@pytest.mark.parametrize("where", ["main", "thread"])
@pytest.mark.parametrize("call", ["write", "writev", "send", "sendmsg", "sendfile", "read", "recv", "recvmsg"])
def test_a_snapshot_cuts_no_transfer_short(programs, call, where):
    with serving(TOOL, "-q", "-o", "run.db", programs["transfer"], call, where) as server:
        for _ in range(2):
            wait_until_blocked(server.pid)
            assert tool("snapshot", server.pid).stdout.startswith("0 B lost")


@pytest.mark.parametrize("where", ["main", "thread"])
@pytest.mark.parametrize("call", ["write", "sendfile", "read", "recv"])
def test_an_attach_cuts_no_transfer_short(programs, call, where):
    with serving(programs["transfer"], call, where) as server:
        for _ in range(2):
            wait_until_blocked(server.pid)
            with attached(server):
                pass


def test_threads_stop_at_the_exit_however_late_the_recorder_is():
    with subprocess.Popen([TOOL, "-q", "-o", "run.db", build("outliving_thread.c")], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as recorder:
        pid = recorder.stdout.readline().strip()
        recorder.send_signal(signal.SIGSTOP)
        try:
            wait_until(lambda: is_stopped(recorder.pid))
            recorder.stdin.close()
            wait_until(lambda: process_status(pid)["State"][0] == "Z" or calls_of(pid) == [FUTEX, FUTEX])
        finally:
            recorder.send_signal(signal.SIGCONT)
        assert (recorder.stdout.read(), recorder.wait(LIMIT_S)) == ("well\n", 0)
    assert report("run.db")["totals"]["lost"] == 0


@pytest.mark.unsanitized
def test_other_processes_and_commits_go_on_during_a_scan(programs):
    os.mkfifo("go")
    script = f"(read _ <go; {programs['sandboxed']} reboot exit >/dev/null) & exec {build('slow_to_stop.c')}"
    with serving(TOOL, "-q", "-o", "run.db", "sh", "-c", script) as server:
        with subprocess.Popen([TOOL, "snapshot", server.pid], stdout=subprocess.DEVNULL) as snapshot:
            wait_until(lambda: process_status(server.pid)["TracerPid"] != "0")
            Path("go").write_text("\n")
            wait_until(lambda: tool("sql", "run.db", "SELECT 'ended' FROM processes WHERE executable LIKE '%sandboxed' "
                                    "AND status = 0", status=None).stdout.count("ended") == 2)
            assert snapshot.poll() is None
            print(file=server.process.stdin, flush=True)
            assert snapshot.wait(LIMIT_S) == 0


@pytest.mark.parametrize("allowed, then", [("least", "exit"), ("threads", "exit"), ("threads", "abort"),
                                           ("exec", "/bin/true"), ("strict", "exit"), ("socket", "/bin/true")])
def test_a_program_lives_under_its_own_seccomp_filter(programs, allowed, then):
    command = [programs["sandboxed"], allowed, then]
    alone = run(*command, status=-signal.SIGABRT if then == "abort" else 0)
    recorded = tool("-q", "-o", "run.db", *command, status=None)
    assert (recorded.stdout, recorded.returncode) == ("well\n", 128 - alone.returncode if alone.returncode else 0)
    ((complete, problem),) = query("run.db", "SELECT complete, problem FROM run")
    if complete:
        assert cost_under("run.db", "work", "allocations") == 300000
    else:
        assert allowed in ("strict", "threads") and "seccomp filter" in problem
        tool("check", "run.db", status=24)


@pytest.mark.unsanitized
def test_an_attach_is_refused_if_a_filter_would_kill_for_it(programs):
    with serving(programs["sandboxed"], "socket", "wait") as server:
        assert "seccomp filter" in tool("-p", server.pid, status=125).stderr
    with serving(programs["sandboxed"], "reboot", "wait") as server:
        done = tool("-q", "-o", "run.db", "-p", server.pid, "--duration", "10ms", status=None)
        may_read_filters = os.geteuid() == 0 and process_status("self")["Seccomp"] == "0"
        assert done.returncode == 0 or ("read the filter" in done.stderr and not may_read_filters)
    with serving(programs["sandboxed"], "timer_create", "wait") as server:
        refusal = tool("--cpu", "-p", server.pid, status=125).stderr
        assert ("timer_create, which --cpu needs" if may_read_filters else "read the filter") in refusal


def test_an_exec_under_landlock_is_silent():
    Path("landlock.c").write_text("""#include <fcntl.h>
        #include <linux/landlock.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(void) {
            long reading = LANDLOCK_ACCESS_FS_READ_FILE;
            long rules = syscall(SYS_landlock_create_ruleset, &reading, sizeof reading, 0);
            struct landlock_path_beneath_attr allowed = {reading, open("/usr", O_PATH)};
            syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &allowed, 0);
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            syscall(SYS_landlock_restrict_self, rules, 0);
            return execl("/bin/true", "true", NULL);
        }""")
    assert tool("-q", "-o", "run.db", build(Path("landlock.c").absolute())).stderr == ""


@pytest.mark.parametrize("ending", ["linger", "kill"])
def test_buffered_output_is_written_after_the_recorder_has_gone(ending):
    Path("late.c").write_text("""#include <stdio.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            if (argv[1][0] == 'l' && fork()) return 0;
            dprintf(1, "ready\\n");
            while (getchar() != EOF) continue;
            puts("results");
        }""")
    with subprocess.Popen([TOOL, "-q", "--linger", "0s", "-o", "run.db", build(Path("late.c").absolute()), ending],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        if ending == "kill":
            recorder.kill()
        recorder.wait(LIMIT_S)
        recorder.stdin.close()
        assert recorder.stdout.read() == "results\n"
