"""Children, execs, and descendants that outlive the program."""
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from check_support import cleared
from support import BUILD, ROOT, TOOL, build, cost_under, folded, query, record, report, run, tool

IMAGES = "SELECT parent, began, command, ended, status FROM processes ORDER BY id"
HELLO = '#include <stdio.h>\nint main(void) { puts("hello"); return 3; }'


def build_hello(*flags):
    Path("hello.c").write_text(HELLO)
    return build(Path("hello.c").absolute(), *flags)


def test_each_image_has_its_parent_command_and_end():
    build("recurse.c")
    script = "./recurse 'a b'; (exit 5); sh -c 'kill -9 $$'; exec ./recurse 2"
    command = "sh -c '" + script.replace("'", "'\\''") + "'"
    recording = record("sh", "-c", script)
    assert query(recording, IMAGES) == [
        (None, "launch", command, "exec", None),
        (1, "spawn", "./recurse 'a b'", "exit", 0),
        (1, "fork", command, "exit", 5),
        (1, "spawn", "sh -c 'kill -9 $$'", *query(recording, IMAGES)[3][3:]),
        (1, "exec", "./recurse 2", "exit", 0),
    ]
    # Before Linux 6.15, only the parent is sure to learn of a death by signal.
    assert query(recording, IMAGES)[3][3:] in [("signal", 9), ("unknown", None)]
    assert query(recording, "SELECT count(*) FROM processes WHERE end_time >= start_time") == [(5,)]


def test_no_children_follows_only_execs():
    program = build("recurse.c")
    done = tool("-q", "-o", "run.db", "--no-children", "sh", "-c", f"{program} 5; (env); exec {program} 7")
    assert cost_under("run.db", "descend", "allocated") == 7
    assert [row[1] for row in query("run.db", IMAGES)] == ["launch", "exec"]
    assert "HEAPTRACK_C_RUN" not in done.stdout and "libheaptrack" not in done.stdout


@pytest.mark.parametrize("flag, reason", [
    ("-static", "statically linked"),
    ("-m32", "32-bit"),
    ("-fsanitize=address", "sanitizer"),
])
def test_unrecordable_child_runs_as_alone_and_is_listed(flag, reason):
    program = build_hello(flag)
    spawn = f"import os; os.waitpid(os.posix_spawn('{program}', ['hello'], os.environ), 0)"
    done = tool("-q", "-o", "run.db", "sh", "-c", f'./hello; /usr/bin/python3 -c "{spawn}"; exec ./hello', status=3)
    assert (done.stdout, done.stderr) == ("hello\n" * 3, "")
    rows = query("run.db", "SELECT not_recorded FROM processes WHERE executable = ?", str(program.resolve()))
    assert len(rows) == 3 and all(reason in text for text, in rows)
    assert reason in tool("report", "run.db").stdout


def test_child_with_a_sanitizer_linked_in_runs_as_alone():
    """As clang links it. It looks up libc's functions before its own can be called."""
    run("clang", "-fsanitize=address", "-x", "c", "-", "-o", "child", input="int main(void) { return 3; }")
    assert tool("-q", "-o", "run.db", "sh", "-c", "./child; exit $?", status=3).stderr == ""
    assert "sanitizer" in query("run.db", "SELECT not_recorded FROM processes WHERE executable LIKE '%/child'")[0][0]


def test_setuid_child_runs_as_alone_and_is_listed():
    if os.geteuid() == 0:
        program = build_hello()
        os.chown(program, 65534, 65534)
        program.chmod(0o4755)
    else:
        program = "/bin/mount"
    script = f"{program} --version; true"
    done = tool("-q", "-o", "run.db", "sh", "-c", script)
    assert (done.stdout, done.stderr) == (run("sh", "-c", script).stdout, "")
    assert "setuid" in query("run.db", "SELECT not_recorded FROM processes WHERE id = 2")[0][0]


def test_children_of_a_static_program_are_recorded():
    Path("parent.c").write_text('#include <stdlib.h>\nint main(void) { return system("./recurse 9"); }')
    build(Path("parent.c").absolute(), "-static")
    build("recurse.c")
    assert cost_under(record("sh", "-c", "./parent; true"), "descend", "allocated") == 9


def test_exec_by_a_user_who_cannot_read_the_library_is_silent():
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(TOOL, folder)
        shutil.copytree(BUILD / "preload", f"{folder}/preload", ignore=shutil.ignore_patterns("*.p"))
        hide = ("setpriv --reuid 65534" if os.geteuid() == 0 else f"chmod 0 {folder}/preload/*.so; exec")
        done = run(f"{folder}/heaptrack-c", "-q", "-o", "run.db", "sh", "-c", f"{hide} /bin/echo hello")
    assert (done.stdout, done.stderr) == ("hello\n", "")
    assert "may not read" in query("run.db", "SELECT not_recorded FROM processes ORDER BY id DESC")[0][0]


def test_parallel_make():
    names = [f"part{i}" for i in range(4)]
    for name in names:
        Path(f"{name}.c").write_text(f"int {name};")
    Path("Makefile").write_text("all: " + " ".join(f"{name}.o" for name in names))
    recording = record("make", "-j4")
    assert report(recording)["complete"] and len(list(Path().glob("*.o"))) == 4
    assert query(recording, "SELECT count(*) FROM processes WHERE executable LIKE '%/cc1' AND status = 0 "
                            "AND allocations > 1000 AND not_scanned IS NULL") == [(4,)]


def test_python_multiprocessing():
    script = "import multiprocessing as m\nwith m.Pool(3) as pool: print(sum(pool.map(abs, range(1000))))"
    assert tool("-q", "-o", "run.db", "/usr/bin/python3", "-c", script).stdout == "499500\n"
    assert report("run.db")["complete"]
    assert query("run.db", "SELECT count(*) FROM processes WHERE began = 'fork'") == [(3,)]


@pytest.mark.parametrize("ending", ["linger", "interrupt"])
def test_wait_for_descendants_ends_and_leaves_them_unharmed(ending):
    program = build("busy_until_told.c")
    flags = ["--linger", "500ms"] if ending == "linger" else []
    with subprocess.Popen([TOOL, "-q", "-o", "run.db", *flags, "sh", "-c", f"exec 3<&0; {program} 2 <&3 & exit 4"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as recorder:
        pid = int(recorder.stdout.readline())
        if ending == "interrupt":  # a short wait may be over before a slow recorder gets to tell of it
            assert "waiting" in recorder.stderr.readline()
            assert recorder.stderr.readline().split()[0] == str(pid)
            recorder.send_signal(signal.SIGINT)
        assert recorder.wait() == 4
        assert recorder.communicate()[0] == "unharmed\n"
    assert query("run.db", "SELECT finished FROM run") == [(1,)]
    assert query("run.db", "SELECT ended, allocations > 0 FROM processes WHERE pid = ? ORDER BY id DESC", pid)[0] == (
        "running", 1)


def test_does_not_wait_for_children_that_it_was_left():
    done = run("bash", "-c", f"exec {TOOL} -q -o run.db {build(ROOT / 'tests/cases/daemonize.c')} 2> >(cat >&2)")
    assert done.stderr == "" and cost_under("run.db", "in_daemon", "allocations") == 101


@pytest.mark.parametrize("confinement", ["seccomp", "network"])
def test_programs_out_of_the_recorders_reach_run_and_are_listed(confinement):
    program = build("recurse.c")
    recording = record(build("confined.c"), confinement, program)
    rows = query(recording, "SELECT began, executable FROM processes WHERE not_recorded NOT NULL")
    assert sorted(rows) == [("exec", str(program)), ("fork", str(Path("confined").absolute())),
                            ("spawn", "(a shell command)"), ("spawn", str(program))]
    tool("check", recording, status=24)


@pytest.mark.parametrize("flags", [[], ["--no-scan"]])
def test_processes_that_take_turns_do_not_share_a_peak(flags):
    assert report(record(build("taking_turns.c"), flags=flags))["totals"]["peak"] >> 20 == 100


def test_children_forked_by_a_signal_handler_survive_the_hook():
    recording = record(build("fork_in_handler.c"), flags=["--no-scan"])
    assert query(recording, "SELECT status, count(*) FROM processes GROUP BY 1") == [(0, 301)]


@pytest.mark.parametrize("manner", ["before", "in_handler", "swapped_in_handler", "swapped_in_child", "with_thread",
                                    "by_system_call"])
def test_forked_child_names_the_plugins_that_it_has(manner):
    for name in "first", "second":
        Path(f"{name}.c").write_text(
            f"#include <stdlib.h>\n__attribute__((noinline)) static void *in_{name}(size_t size)"
            f" {{ return malloc(size); }}\nvoid *take(size_t size) {{ return in_{name}(size); }}")
        build(Path(f"{name}.c").absolute(), "-shared", "-fPIC", "-O0", output=f"{name}.so")
    stacks = folded(record(build("forked_plugins.c"), manner), "allocated")
    assert [(stack[stack.index("main"):], size) for stack, size in stacks.items() if size in (4321, 4322)] == [
        (("main", "take", "take", "in_second"), 4321)]


@pytest.mark.parametrize("blocks", ["10", "20000"])
def test_inherited_blocks_are_roots_however_many(blocks):
    recording = cleared(build("inherited_roots.c"), blocks)
    assert [cost_under(recording, "keep_and_lose", cost) for cost in ("lost", "reachable")] == [300, 1000]
