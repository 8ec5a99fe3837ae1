"""What the tests share: running heaptrack-c, building small programs, and reading results."""
import contextlib
import json
import os
import sqlite3
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("HEAPTRACK_C_BUILD", ROOT / "build")).resolve()
TOOL = BUILD / "heaptrack-c"
PROGRAMS = ROOT / "tests" / "programs"
LIMIT_S = 120


def run(*command, status=0, env=None, **options):
    """Runs a command to its end and checks its exit status, unless `status` is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([os.fspath(word) for word in command], capture_output=True, text=True,
                          errors="replace", timeout=LIMIT_S, env={**os.environ, **(env or {})}, **options)
    assert status is None or done.returncode == status, f"{command}: {done.returncode}\n{done.stderr}"
    return done


def wait_until(condition):
    """Calls `condition` until it gives something true, and returns that. The test fails after LIMIT_S."""
    deadline, pause = time.monotonic() + LIMIT_S, 0.002
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition did not hold within {LIMIT_S} s"
        time.sleep(pause)
        pause = min(2 * pause, 0.1)
    return result


def process_status(pid):
    """The fields of /proc/PID/status, by name."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def is_pending(pid, signal_number):
    """Whether a process has yet to take a signal that was sent to it."""
    return bool(int(process_status(pid)["ShdPnd"], 16) >> (signal_number - 1) & 1)


def is_stopped(pid):
    return process_status(pid)["State"].startswith("T")


def tool(*arguments, **options):
    return run(TOOL, *arguments, **options)


def build(source, *flags, output=None):
    """Compiles a file of tests/programs, or any path, so that every call keeps its frame."""
    source = PROGRAMS / source
    output = Path(output or source.stem).absolute()
    run("g++" if source.suffix == ".cpp" else "gcc", "-O2", "-g", "-fno-builtin",
        "-fno-optimize-sibling-calls", "-pthread", "-D_GNU_SOURCE", source, "-o", output, *flags)
    return output


def record(*command, output="run.db", flags=(), **options):
    """Records a command and returns the recording's path."""
    tool("record", "-q", "-o", output, *flags, "--", *command, **options)
    return Path(output).absolute()


def report(recording, *flags):
    return json.loads(tool("report", "--format", "json", *flags, recording).stdout)


def folded(recording, cost, *flags):
    """The folded export, as a dictionary from tuples of names (outermost first) to values."""
    lines = tool("export", "--format", "folded", "--cost", cost, *flags, recording).stdout.splitlines()
    return {tuple(stack.split(";")): int(value) for stack, _, value in (x.rpartition(" ") for x in lines)}


def cost_under(recording, function, cost, *flags):
    """The cost of all stacks that hold a function."""
    return sum(value for stack, value in folded(recording, cost, *flags).items() if function in stack)


def query(recording, sql, *parameters):
    with contextlib.closing(sqlite3.connect(Path(recording).absolute().as_uri() + "?mode=ro", uri=True)) as db:
        db.text_factory = lambda data: data.decode(errors="replace")
        return db.execute(sql, parameters).fetchall()


def edit(recording, script):
    """Changes a recording in place."""
    with contextlib.closing(sqlite3.connect(recording, isolation_level=None)) as db:
        db.executescript(script)
