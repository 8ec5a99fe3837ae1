"""What the benchmarks share: the workloads, and ways to build, run and time a program."""
import argparse
import collections
import contextlib
import os
import re
import select
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORKLOADS = {
    "python": ["/usr/bin/python3", f"{HERE}/parse.py"],
    "sqlite": ["/usr/bin/sqlite3", ":memory:", f".read '{HERE}/orders.sql'"],
    "lua": ["/usr/bin/lua5.4", f"{HERE}/trees.lua"],
    "jq": ["/usr/bin/jq", "-n", "-f", f"{HERE}/group.jq"],
    "clang": ["/usr/bin/clang++", "-std=c++17", "-O1", "-c", f"{HERE}/templates.cpp", "-o", "templates.o"],
    "churn-1": ["./churn", "1", "10"],
    "churn-8": ["./churn", "8", "10"],
}
ENV = {**os.environ, "PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0", "DEBUGINFOD_URLS": ""}
SAMPLE_SECONDS = 0.005

Run = collections.namedtuple("Run", "seconds megabytes output errors status cpu_seconds")


def absolute(path):
    return Path(path).absolute()


def argument_parser(description, runs=None):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tool", type=absolute, default=ROOT / "build" / "heaptrack-c")
    if runs:
        parser.add_argument("--runs", type=int, default=runs)
    return parser


def chosen(parser, names, table):
    """The entries of a table that the user has named, or else all."""
    for name in set(names) - set(table):
        parser.error(f"{name} is none of {', '.join(table)}")
    return {name: table[name] for name in names or table}


@contextlib.contextmanager
def scratch_folder():
    """Works in a folder that is deleted afterwards."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield Path(folder)


def highest_rss(status):
    """Megabytes, from the text of /proc/PID/status; 0 for a process that has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", status)
    return int(found[1]) * 1024 / 1e6 if found else 0


def watch(pid, limit, sample):
    """Waits for a child's end. Returns its own highest RSS, if that is sampled, or None after `limit` seconds."""
    megabytes, deadline = 0, time.perf_counter() + limit
    with open(os.pidfd_open(pid)) as end:
        while not select.select([end], [], [], SAMPLE_SECONDS if sample else limit)[0]:
            if time.perf_counter() > deadline:
                return None
            megabytes = max(megabytes, highest_rss(Path(f"/proc/{pid}/status").read_text()))
    return megabytes


def run(*command, env=None, statuses=(0,), limit=3600, alone=False):
    """Returns a Run, or None if it had to be killed after `limit` seconds. Exits if the command fails.

    The megabytes are the highest RSS of any of its processes, and never less than this script's,
    which the kernel hands down. With `alone`, they are the first process's own, sampled.
    """
    command = [str(word) for word in command]
    with tempfile.TemporaryFile("w+", errors="replace") as output, \
            tempfile.TemporaryFile("w+", errors="replace") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, env={**ENV, **(env or {})}, stdin=subprocess.DEVNULL,
                                   stdout=output, stderr=errors)
        own_megabytes = watch(process.pid, limit, alone)
        if own_megabytes is None:
            process.kill()
            process.wait()
            return None
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        megabytes = own_megabytes if alone else usage.ru_maxrss * 1024 / 1e6
        done = Run(seconds, megabytes, output.read(), errors.read(), process.returncode,
                   usage.ru_utime + usage.ru_stime)
    if process.returncode not in statuses:
        sys.exit(f"{shlex.join(command)} exited with {process.returncode}: {done.errors[-1000:]}")
    return done


def take_turns(runs, measure, variants):
    """Returns a list for each round, of what `measure` gives for each variant.

    The order changes each round, since a run pays for what the one before has left undone. The first
    variant is the baseline, and never goes first in the first round: cold caches would flatter the rest.
    """
    rounds = []
    for number in range(runs):
        order = collections.deque(enumerate(variants))
        order.rotate(-1 - number // 2)
        results = {index: measure(variant) for index, variant in (reversed(order) if number % 2 else order)}
        rounds.append([results[index] for index in sorted(results)])
    return rounds


def build(source, *flags):
    """Compiles a C file into the current folder, and returns the command that runs it."""
    program = f"./{Path(source).stem}"
    run("cc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", HERE / source, "-o", program, *flags)
    return program


def print_row(label, *cells):
    """Prints a row of a Markdown table."""
    print(f"| {label:26} | {' | '.join(f'{cell:>14}' for cell in cells)} |", flush=True)


def describe_ratios(ratios, digits=2):
    """The median, with the lowest and the highest."""
    return f"{statistics.median(ratios):.{digits}f}× ({min(ratios):.2f}–{max(ratios):.2f})"


def record_large(tool):
    """Makes two recordings in the current folder: of 100 million events, and of a million stacks."""
    run(tool, "-q", "-o", "churn.db", build("churn.c"), 1, 50)
    run(tool, "-q", "-o", "python.db", *WORKLOADS["python"])
    return [absolute("churn.db"), absolute("python.db")]
