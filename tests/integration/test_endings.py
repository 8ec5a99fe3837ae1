"""Signals, terminals, deaths at any moment, a full disk, and garbage in the shared memory.

KILL_ROUNDS sets how often each of the two random kills is tried."""
import contextlib
import os
import pty
import random
import re
import resource
import select
import signal
import socket
import subprocess
import textwrap
import time
from pathlib import Path

import pytest

from support import LIMIT_S, TOOL, build, is_pending, is_stopped, query, report, run, tool, wait_until

ROUNDS = int(os.environ.get("KILL_ROUNDS", 4))


@contextlib.contextmanager
def recording(*command, **options):
    """Yields the running recorder. Whatever is left of its session is ended afterwards."""
    with subprocess.Popen([TOOL, "-q", "-o", "run.db", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, start_new_session=True, **options) as recorder:
        try:
            yield recorder
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(recorder.pid, signal.SIGKILL)


def assert_called_incomplete():
    assert not report("run.db")["complete"]
    for command in ["report"], ["export", "--format", "folded"]:
        done = tool(*command, "run.db")
        assert "incomplete" in done.stdout.lower() + done.stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["recorder", "group"])
def test_signals_reach_the_program_once(send):
    with recording(build("count_signals.c")) as recorder:
        recorder.stdout.readline()
        for name in "TERM", "INT", "HUP", "TERM", "USR1":
            send(recorder.pid, getattr(signal, f"SIG{name}"))
            assert recorder.stdout.readline() == f"got {name}\n"
            # The recorder passes signals on in turn, so a second copy is sent before this one is.
            recorder.send_signal(signal.SIGCONT)
            assert recorder.stdout.readline() == "got CONT\n"
        assert recorder.communicate("last\n", LIMIT_S)[0] == "read last\n"
        assert recorder.returncode == 9
    assert report("run.db")["complete"]


def test_sigterm_ends_the_program_and_finishes_the_file():
    with recording(build("busy_until_told.c"), "2") as recorder:
        recorder.stdout.readline()
        recorder.terminate()
        assert recorder.wait(LIMIT_S) == 128 + signal.SIGTERM
    assert query("run.db", "SELECT complete, ended, status FROM run, processes") == [(1, "signal", signal.SIGTERM)]


def test_job_control_in_a_real_shell():
    program = build("count_signals.c")
    shell, terminal = pty.fork()
    if shell == 0:
        os.execlpe("bash", "bash", "--norc", "--noediting", "-i", {**os.environ, "PS1": "ready> "})
    screen = ""

    def type_and_await(keys, pattern):
        nonlocal screen
        start = len(screen)
        os.write(terminal, keys.encode())
        while not re.search(pattern, screen[start:], re.S):
            assert select.select([terminal], [], [], LIMIT_S)[0], screen
            screen += os.read(terminal, 4096).decode()

    try:
        type_and_await(f"{TOOL} -q -o run.db {program}\n", r"pid \d+")
        type_and_await("one\n", "read one")
        type_and_await("\x03", "got INT")
        type_and_await("\x1a", "Stopped.*ready> ")
        type_and_await("fg\n", "got CONT")
        type_and_await("two\n", "read two")
        type_and_await("\x04", "ready> ")
        type_and_await("echo status $?\n", "status 9")
    finally:
        os.close(terminal)
        os.waitpid(shell, 0)
    assert (screen.count("got INT"), screen.count("got CONT")) == (1, 1)
    assert report("run.db")["complete"]


@pytest.fixture
def leftovers(tmp_path_factory, monkeypatch):
    """Gives the test a TMPDIR of its own, and a function that lists our files in it."""
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(folder))
    return lambda: list(folder.glob("*heaptrack-c*"))


def files_in_shared_folders(*pids):
    """The files in /tmp and /dev/shm that these processes have open or mapped, which a kill would leave there."""
    paths = []
    for process in (Path(f"/proc/{pid}") for pid in pids):
        paths += [line.split(maxsplit=5)[-1] for line in (process / "maps").read_text().splitlines()]
        for descriptor in (process / "fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                paths.append(os.readlink(descriptor))
    return [path for path in paths if os.path.dirname(path) in ("/tmp", "/dev/shm") and not path.endswith("(deleted)")]


def let_run_for_up_to(seconds, moments):
    """Picks the moment of a kill. This waits for nothing: the test must pass whenever it ends."""
    time.sleep(moments.random() * seconds)


def test_program_killed_at_random_moments(leftovers):
    program, moments = build("busy_until_told.c"), random.Random(1)
    for _ in range(ROUNDS):
        with recording(program, "3") as recorder:
            pid = int(recorder.stdout.readline())
            assert not files_in_shared_folders(recorder.pid, pid)
            if moments.random() < 0.5:
                recorder.stdin.close()  # so that it allocates at full speed, or is even at its exit
            let_run_for_up_to(0.3, moments)
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            assert recorder.wait(LIMIT_S) in (0, 128 + signal.SIGKILL)
        result = report("run.db")
        assert result["complete"] and result["totals"]["unfreed"] < 3 * 512 * 316 + 10000
        assert sorted(os.listdir()) == ["busy_until_told", "run.db"] and not leftovers()


def test_recorder_killed_at_random_moments(leftovers):
    program, moments = build("busy_until_told.c"), random.Random(2)
    for round_number in range(ROUNDS):
        with recording(program, "2") as recorder:
            pid = int(recorder.stdout.readline())
            let_run_for_up_to(0.5, moments)
            assert not files_in_shared_folders(recorder.pid, pid)
            if round_number % 2:
                recorder.send_signal(signal.SIGSTOP)
                let_run_for_up_to(0.2, moments)
            recorder.kill()
            assert recorder.communicate("", LIMIT_S) == ("unharmed\n", "")
        assert_called_incomplete()
        assert not leftovers()


def test_killed_recorder_leaves_what_it_committed_and_frees_later_children():
    script = f"{build('busy_until_told.c')} 1; env"
    with recording("sh", "-c", script) as recorder:
        recorder.stdout.readline()
        wait_until(lambda: "work" in tool("export", "--format", "folded", "run.db").stdout)
        recorder.kill()
        out, err = recorder.communicate("", LIMIT_S)
    assert out.startswith("unharmed\n") and "libheaptrack" not in out and err == ""
    assert report("run.db")["totals"]["allocations"] > 0


def test_full_disk_lets_the_program_finish():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (800_000, 800_000))

    script = "import random; print(len([bytes(random.randrange(600, 9000)) and 0 for _ in range(500000)]))"
    done = tool("-o", "run.db", "/usr/bin/python3", "-c", script, preexec_fn=limit_files, status=125)
    assert done.stdout == "500000\n" and "cannot write" in done.stderr
    assert_called_incomplete()


@pytest.mark.parametrize("seed", range(4))
def test_garbage_ends_only_that_stream(seed):
    script = f"{build('scribble.c')} {seed}; {build('recurse.c')} 12"
    done = tool("-q", "-o", "run.db", "sh", "-c", script)
    assert done.stdout == "unharmed\n" and "incomplete" in done.stderr
    assert_called_incomplete()
    assert tool("report", "run.db").stdout.count(report("run.db")["problem"]) == 1
    assert query("run.db", "SELECT problem NOT NULL FROM processes") == [(0,), (1,), (0,)]
    assert query("run.db", "SELECT allocated FROM processes WHERE id = 3") == [(12,)]


def test_socket_gives_nothing_without_the_secret():
    with recording("sh", "-c", 'echo "$HEAPTRACK_C_RUN"; read line; /bin/true') as recorder:
        address = "\0heaptrack-c/" + recorder.stdout.readline()[:16]
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as silent, \
                socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as guesser:
            silent.connect(address)
            guesser.connect(address)
            guesser.send(b"0" * 32 + (1).to_bytes(4, "little") + bytes(64))
            assert socket.recv_fds(guesser, 100, 2)[:2] == (b"", [])
            recorder.communicate("\n", LIMIT_S)
    assert query("run.db", "SELECT count(*), complete FROM processes, run") == [(2, 1)]


def test_signal_for_the_programs_parent_goes_to_ours():
    parent = textwrap.dedent("""
        import os, signal, subprocess, sys
        reader, writer = os.pipe()
        signal.signal(signal.SIGUSR1, lambda *_: (print("ready"), os.write(writer, b"go on\\n")))
        print("status", subprocess.call(sys.argv[1:], stdin=reader))""")
    done = run("/usr/bin/python3", "-c", parent, TOOL, "-q", "-o", "run.db", "sh", "-c", "kill -USR1 $PPID; read line")
    assert done.stdout == "ready\nstatus 0\n"


def test_ignored_stop_signal_does_not_stop_the_recorder():
    command = [TOOL, "-q", "-o", "run.db", "sh", "-c", "trap '' TSTP; echo; read line; exec 3<&0; cat <&3 &"]
    with open("said", "w") as said, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                                     stderr=said, process_group=0) as recorder:
        recorder.stdout.readline()
        os.killpg(recorder.pid, signal.SIGTSTP)
        wait_until(lambda: not is_pending(recorder.pid, signal.SIGTSTP))
        os.write(recorder.stdin.fileno(), b"\n")
        # The recorder would stop when the program has ended and only its child is left.
        wait_until(lambda: "waiting" in Path("said").read_text() or is_stopped(recorder.pid))
        stopped = is_stopped(recorder.pid)
        recorder.send_signal(signal.SIGCONT)
        recorder.communicate(timeout=LIMIT_S)
    assert not stopped and recorder.returncode == 0


def test_pipes_end_when_the_program_closes_them():
    reader, writer = os.pipe()
    with recording("bash", "-c", f"exec >&- {writer}>&-; read line", pass_fds=[writer]) as recorder:
        os.close(writer)
        assert os.read(reader, 1) == b"" and recorder.stdout.read() == "" and recorder.poll() is None
    os.close(reader)
