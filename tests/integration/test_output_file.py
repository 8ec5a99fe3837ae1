"""The output file among old recordings, other recorders, programs that remove it, and folders that fail."""
import contextlib
import os
import re
import resource
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from support import LIMIT_S, ROOT, TOOL, build, query, record, report, run, tool, wait_until

both_kinds = pytest.mark.parametrize("flags", [[], ["--raw"]], ids=["database", "raw"])
RAW_FIXTURE = ROOT / "tests" / "fixtures" / "format-2.raw.zst"


def read(path, flags=()):
    """The report of a recording of either kind."""
    if flags:
        tool("import", "-q", "-o", "imported.db", path)
    return report("imported.db" if flags else path)


def has_first_commit(found):
    """On a busy machine, it may be due before the program allocates."""
    return found["totals"]["allocations"] > 0 or found["duration_us"] >= 250_000


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def names_in(folder):
    return sorted(os.listdir(folder))


@contextlib.contextmanager
def recording_in_progress(output, *flags, then="", status=0, env=None):
    """Records a shell that has started, and that runs `then` and ends when the block does."""
    recorder = subprocess.Popen([TOOL, *flags, "-o", output, "sh", "-c", f"echo; read line; {then}\nexit 0"], text=True,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                env={**os.environ, **(env or {})})
    try:
        assert recorder.stdout.readline() == "\n"
        yield recorder
    finally:
        recorder.said = recorder.communicate(timeout=LIMIT_S)[1]
    assert recorder.returncode == status, recorder.said


def await_commit(path, env=None):
    def has_commit():
        done = tool("sql", path, "SELECT 'yes' AS growing FROM run WHERE events AND NOT finished", env=env)
        return "yes" in done.stdout
    wait_until(has_commit)


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    return build("failing_files.c", "-shared", "-fPIC", "-U_FORTIFY_SOURCE",
                 output=tmp_path_factory.mktemp("shim") / "shim.so")


@pytest.fixture
def failing(shim):
    """The environment in which operations on the folder `out` can be made to fail."""
    Path("out").mkdir()
    return {"LD_PRELOAD": str(shim), "FAIL_FOLDER": str(Path("out").absolute()),
            "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}


def test_old_recording_survives():
    old = record("echo", "first").read_bytes()
    done = tool("-o", "run.db", "echo", "second", status=125,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))
    assert done.stdout == "second\n" and "wrote" not in done.stderr
    assert Path("run.db").read_bytes() == old and names_in(".") == ["run.db"]


@both_kinds
def test_old_recording_stays_until_the_first_commit(flags):
    old = record("echo", "first", flags=flags).read_bytes()
    killer = "import os; os.kill(os.getppid(), 9)"
    tool(*flags, "-o", "run.db", "/usr/bin/python3", "-S", "-c", killer, status=-9)
    assert Path("run.db").read_bytes() == old or has_first_commit(read("run.db", flags))


@both_kinds
def test_private_file_stays_private(flags):
    record("true", flags=flags, umask=0o022)
    assert mode_of("run.db") == 0o644
    for mode in 0o600, 0o664:
        os.chmod("run.db", mode)
        record("true", flags=flags, umask=0o022)
        assert mode_of("run.db") == mode


def test_import_keeps_the_mode():
    record("true").chmod(0o640)
    tool("import", "-q", "-o", "run.db", RAW_FIXTURE)
    assert mode_of("run.db") == 0o640 and report("run.db")["command"] != "true"


@both_kinds
def test_link_is_written_through(flags):
    Path("store").mkdir()
    Path("run.db").symlink_to("store/real")
    for word in "new", "again":
        record("echo", word, flags=flags)
        assert Path("run.db").is_symlink() and read("store/real", flags)["command"] == f"echo {word}"


def test_dead_recorders_log_does_not_reach_the_next_file():
    with recording_in_progress("run.db", status=-9) as recorder:
        await_commit("run.db")
        recorder.kill()
    Path("run.db").unlink()
    assert [process["command"] for process in report(record("true"))["processes"]] == ["true"]
    assert names_in(".") == ["run.db"]


@pytest.mark.parametrize("like", ["", "nfs"])
@pytest.mark.parametrize("has_old", [False, True])
@both_kinds
def test_one_output_twice(flags, has_old, like, failing):
    for _ in range(5):
        Path("out/run").unlink(missing_ok=True)
        if has_old:
            record("true", output="out/run", flags=flags)
        recorders = [subprocess.Popen([TOOL, "-q", *flags, "-o", "out/run", "sh", "-c", "echo; read x; exit 0", name],
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                      env={**os.environ, **failing, "FAIL_LIKE": like}) for name in "abc"]
        for recorder in recorders:
            recorder.stdout.readline()
        for recorder in recorders:
            recorder.communicate(timeout=LIMIT_S)
        statuses = [recorder.returncode for recorder in recorders]
        assert sorted(statuses) == [0, 125, 125]
        found = read("out/run", flags)
        assert found["complete"] and found["command"].endswith("abc"[statuses.index(0)])
        assert [process["command"] for process in found["processes"]] == [found["command"]]
        assert names_in("out") == ["run"]


def test_import_does_not_replace_a_file_that_is_being_written():
    with recording_in_progress("run.db"):
        assert "another heaptrack-c is writing" in tool("import", "-o", "run.db", RAW_FIXTURE, status=1).stderr
    assert report("run.db")["complete"]


@pytest.mark.parametrize("script", ["rm -r out", "rm -r out && mkdir -p out/deep", "rm out/deep/run", "mv out moved"])
@pytest.mark.parametrize("has_old", [False, True])
@both_kinds
def test_folder_removed(flags, has_old, script):
    Path("out/deep").mkdir(parents=True)
    if has_old:
        record("true", output="out/deep/run", flags=flags).chmod(0o600)
    said = tool(*flags, "-o", "out/deep/run", "sh", "-c", script).stderr
    assert "saved there again" in said and "wrote out/deep/run" in said
    found = read("out/deep/run", flags)
    assert found["complete"] and script in found["command"] and names_in("out/deep") == ["run"]
    assert not has_old or mode_of("out/deep/run") == 0o600


def test_folder_removed_after_commits_stays_private():
    Path("out").mkdir(mode=0o700)
    with recording_in_progress("out/run.db", then="rm -r out"):
        await_commit("out/run.db")
    assert report("out/run.db")["complete"] and mode_of("out") == 0o700
    assert query("out/run.db", "PRAGMA journal_mode") == [("delete",)]


@pytest.mark.parametrize("script, theirs", [("rm out/run; echo mine >out/run", "out/run"),
                                            ("rm -r out; echo mine >out", "out")])
@both_kinds
def test_file_that_took_the_name_is_kept(flags, script, theirs):
    Path("out").mkdir()
    said = tool(*flags, "-o", "out/run", "sh", "-c", script, status=125).stderr
    assert "wrote" not in said and Path(theirs).read_text() == "mine\n"
    assert read(re.search("saved as (.*)", said)[1], flags)["complete"]
    assert not list(Path().glob("out/run-*"))


def test_recorder_that_took_the_name_is_left_alone():
    with contextlib.ExitStack() as later:
        with recording_in_progress("run.db", status=125) as first:
            Path("run.db").unlink()
            later.enter_context(recording_in_progress("run.db", then="# second"))
        assert "saved as" in first.said
        await_commit("run.db")
    assert report("run.db")["complete"] and "second" in report("run.db")["command"]


@pytest.mark.parametrize("has_old", [False, True])
@both_kinds
def test_file_that_is_written_over_is_not_called_written(flags, has_old):
    if has_old:
        record("true", flags=flags)
    said = tool(*flags, "-o", "run.db", "sh", "-c", "echo mine >run.db", status=125).stderr
    assert "cannot write" in said and "wrote" not in said
    assert Path("run.db").read_text() == "mine\n" and names_in(".") == ["run.db"]


def test_log_removed():
    assert report(record("sh", "-c", "rm run.db-wal run.db-shm"))["complete"] and names_in(".") == ["run.db"]


@pytest.mark.parametrize("like", ["share", "nfs", "lockless"])
def test_records_in_a_folder_that_is_like(like, failing):
    env = {**failing, "FAIL_LIKE": like}
    for _ in "new", "over the old":
        with recording_in_progress("out/run.db", env=env):
            if like != "lockless":
                await_commit("out/run.db", env)
                assert "still being recorded" in tool("report", "out/run.db", env=env).stdout
                assert Path("out/run.db-shm").exists() == (like != "share")
        assert report("out/run.db")["complete"] and names_in("out") == ["run.db"]


def open_if_read(fifo):
    with contextlib.suppress(OSError):
        return open(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "w")


@pytest.mark.unsanitized  # ASan has a realpath() of its own
def test_a_reader_follows_a_file_that_is_replaced_as_it_opens(failing):
    env, output = {**failing, "FAIL_LIKE": "share"}, Path("out/run.db").absolute()
    record("true", output=output)
    os.mkfifo("pause")
    with subprocess.Popen([TOOL, "sql", output, "SELECT command FROM run"], stdout=subprocess.PIPE, text=True,
                          env={**os.environ, **env, "FAIL_PAUSE": "pause"}) as reader:
        # The FIFO opens once the reader has the old file's header.
        with wait_until(lambda: open_if_read("pause")) as pause, recording_in_progress(output, env=env):
            await_commit(output, env)
            pause.close()
            assert "read line" in reader.communicate(timeout=LIMIT_S)[0]
    assert names_in("out") == ["run.db"]


def test_dead_recorders_file_is_read_without_shared_mappings(failing):
    env = {**failing, "FAIL_LIKE": "share"}
    for name, recorders_env in ("out/here.db", env), ("out/copied.db", None):
        with recording_in_progress(name, status=-9, env=recorders_env) as recorder:
            await_commit(name, recorders_env)
            recorder.kill()
        await_commit(name, env)


def fail_each_operation(arguments, env, prepare, status):
    """Runs heaptrack-c once for each operation on `out`, with that one failing. Yields number and run."""
    prepare()
    tool(*arguments, env={**env, "FAIL_COUNT": "count"})
    count = int(Path("count").read_text())
    assert count > 10
    outcomes = set()
    for number in range(1, count + 1):
        prepare()
        done = tool(*arguments, env={**env, "FAIL_AT": str(number)}, status=None)
        assert done.returncode in (0, status), f"operation {number}: {done.stderr}"
        assert ("heaptrack-c: wrote" in done.stderr) == (done.returncode == 0), (number, done.stderr)
        assert done.returncode == 0 or "error: " in done.stderr
        outcomes.add(done.returncode)
        yield number, done
    assert status in outcomes


@pytest.mark.parametrize("flags, has_old, lasting", [
    ([], True, False), ([], True, True), ([], False, False), (["--raw"], True, False), (["--raw"], False, True)])
def test_each_file_operation_fails_in_turn(flags, has_old, lasting, failing):
    # No frame of this program lies in the C library, whose debug information would slow each of the many runs.
    Path("brief.c").write_text("#include <stdlib.h>\n#include <unistd.h>\n"
                               "__attribute__((force_align_arg_pointer)) void _start(void) { _exit(!malloc(53)); }")
    program = build(Path("brief.c").absolute(), "-nostartfiles")
    old = record("true", output="old", flags=flags)
    old.chmod(0o600)
    output = Path("out/run").absolute()
    totals = report(record(program))["totals"]

    def prepare():
        shutil.rmtree("out")
        Path("out").mkdir()
        if has_old:
            shutil.copy(old, output)

    env = {**failing, **({"FAIL_ON": "1"} if lasting else {})}
    for number, done in fail_each_operation([*flags, "-o", output, program], env, prepare, 125):
        assert not has_old or mode_of(output) == 0o600, number
        if not output.exists() or output.read_bytes() == (old.read_bytes() if has_old else b""):
            assert done.returncode, number
            continue
        found = read(output, flags)
        assert "brief" in found["command"] and (found["complete"] or done.returncode), number
        assert not found["complete"] or found["totals"] == totals, number
        assert not has_old or has_first_commit(found), number


def test_each_file_operation_of_an_import_fails_in_turn(failing):
    old = record("true", output="old")
    output = Path("out/run").absolute()
    Path("heap.massif").write_text(
        "cmd: ./app\ntime_unit: ms\nsnapshot=0\ntime=1\n"
        "mem_heap_B=700\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=empty\n")
    for number, done in fail_each_operation(["import", "-o", output, "heap.massif"], failing,
                                            lambda: shutil.copy(old, output), 1):
        if done.returncode:
            assert output.read_bytes() == old.read_bytes(), number
        else:
            assert query(output, "SELECT peak FROM run") == [(700,)], number
            assert query(output, "PRAGMA integrity_check") == [("ok",)], number


def test_run_ends_with_its_program():
    """Many distinct leaks keep the recorder busy after the program's last event."""
    Path("tree.c").write_text("""
        #include <stdlib.h>
        void *volatile slot;
        void left(int, unsigned), right(int, unsigned);
        #define BODY { if (!depth) slot = malloc(16); else (path & 1 ? left : right)(depth - 1, path >> 1); slot = 0; }
        __attribute__((noipa)) void left(int depth, unsigned path) BODY
        __attribute__((noipa)) void right(int depth, unsigned path) BODY
        int main(void) { for (int i = 0; i < 200000; i++) left(18, i); }""")
    run("gcc", "-O1", "-fno-builtin", "tree.c", "-o", "tree")
    recording = record("./tree")
    assert query(recording, "SELECT duration FROM run") == query(recording, "SELECT end_time FROM processes")
    assert query(recording, "SELECT heap FROM timeline ORDER BY time DESC LIMIT 1") == [(3_200_000,)]
