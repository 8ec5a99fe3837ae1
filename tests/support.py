"""What the tests share: running heaptrack-c, building small programs, and reading results."""
import contextlib
import json
import os
import sqlite3
import subprocess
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
