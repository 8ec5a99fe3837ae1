"""Files that are no recordings, or damaged ones, get a clear error in bounded time and memory."""
import contextlib
import os
import random
import shutil
import sqlite3
import struct
import subprocess
from pathlib import Path

import pytest

import support

MOST_SECONDS = 20
MOST_KILOBYTES = 300_000
EVERYTHING = ["report", "--from", "1us", "--by", "unfreed", "--tree", "--histogram"]


def read(path, *command):
    """Returns the status and the messages of a command that must stay within the caps."""
    with subprocess.Popen(["timeout", str(MOST_SECONDS), support.TOOL, *(command or ["report"]), path],
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        messages = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    assert usage.ru_maxrss < MOST_KILOBYTES
    assert all(line.startswith("heaptrack-c: ") for line in messages.splitlines()), messages
    return os.waitstatus_to_exitcode(status), messages


def assert_refused(path, message, *command):
    status, messages = read(path, *command)
    assert status == 1 and message in messages and str(path) in messages


def edited(recording, script, **blobs):
    shutil.copy(recording, "bad.db")
    with contextlib.closing(sqlite3.connect("bad.db", isolation_level=None)) as db:
        for statement in script.split(";"):
            db.execute(statement, blobs)
    return "bad.db"


def column(*numbers, claimed=None):
    """A zstd frame of one uncompressed block."""
    data = bytearray()
    for number in numbers:
        while number >= 0x80:
            data.append(number & 0x7f | 0x80)
            number >>= 7
        data.append(number)
    header = b"\x28\xb5\x2f\xfd\xe0" + struct.pack("<Q", claimed or len(data))
    return header + struct.pack("<I", len(data) << 3 | 1)[:3] + data


def test_what_is_no_recording():
    Path("empty.db").touch()
    Path("text.db").write_text("allocations\n" * 100)
    with contextlib.closing(sqlite3.connect("other.db")) as db:
        db.execute("CREATE TABLE run (x)")
    os.mkfifo("pipe.db")
    assert_refused("missing.db", "No such file")
    assert_refused("empty.db", "is empty")
    assert_refused("text.db", "is not a heaptrack-c recording")
    assert_refused("other.db", "is a SQLite database, but not")
    assert_refused("pipe.db", "is a pipe")
    assert_refused(".", "is a folder")


def test_a_newer_format_is_refused_by_name(demo_recording):
    assert_refused(edited(demo_recording, "PRAGMA user_version = 7"), "too new: it has format 7")


def test_a_cut_file(demo_recording):
    data = demo_recording.read_bytes()
    for size in 10, 99, 100, 4096, len(data) // 2, len(data) - 1:
        Path("cut.db").write_bytes(data[:size])
        assert_refused("cut.db", "is cut short")


def test_an_odd_name_in_a_read_only_folder(demo_recording, tmp_path):
    name = "file:a?mode=rw#%41 'b'.db"
    shutil.copy(demo_recording, name)
    os.chmod(name, 0o444)
    tmp_path.chmod(0o555)
    assert read(name) == (0, "") and os.listdir() == [name]


def test_flipped_bytes():
    data = (support.ROOT / "tests" / "fixtures" / "format-3.db").read_bytes()  # so the seed fixes the damage
    used = [offset for offset, byte in enumerate(data) if byte]
    generator = random.Random(1)
    statuses = set()
    for _ in range(25):
        damaged = bytearray(data)
        for offset in generator.sample(used, generator.choice([1, 5, 50])):
            damaged[offset] ^= 1 << generator.randrange(8)
        Path("bad.db").write_bytes(damaged)
        status, messages = read("bad.db", *EVERYTHING)
        assert status == 0 or "bad.db" in messages
        statuses.add(status)
    assert 1 in statuses and statuses <= {0, 1}


ONE_NODE = "DELETE FROM stack_nodes WHERE first > 1; UPDATE stack_nodes SET count = 1, "
ENDLESS = "WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id, 'x' AS path FROM n"


@pytest.mark.parametrize("script, message", [
    ("DELETE FROM run", "the row is missing"),
    ("DROP TABLE frames", "in table frames"),
    ("UPDATE run SET known_costs = replace(known_costs, 'unfreed', 'unfreee')", "every recording has"),
    ("UPDATE run SET peak = -1", "out of range"),
    ("UPDATE run SET events = 1e15", "not as long as"),
    ("UPDATE run SET allocated = allocated + 1", "do not add up"),
    ("UPDATE run SET duration = 'long'", "no integer"),
    ("UPDATE processes SET parent = id", "out of range"),
    ("UPDATE threads SET process = 99", "out of range"),
    ("UPDATE frames SET function = 1 << 40", "out of range"),
    ("UPDATE leaks SET origin = 1 << 31", "out of range"),
    ("UPDATE leaks SET bytes = (SELECT allocated FROM run)", "frees more than"),
    ("UPDATE functions SET id = 1 << 40 WHERE id = 1", "have a gap"),
    (ONE_NODE + "parents = :zero, locations = :one", "cyclic"),
    (ONE_NODE + "parents = :large, locations = :one", "cyclic"),
    (ONE_NODE + "parents = :one, locations = :large", "location is out of range"),
    (ONE_NODE + "parents = :huge", "claims 1099511627776 bytes"),
    ("UPDATE stack_nodes SET count = 1 << 30", "out of range"),
    ("DELETE FROM stack_nodes; INSERT INTO stack_nodes SELECT (id - 1) * 262144 + 1, 262144, :one, :one"
     f" FROM ({ENDLESS}) LIMIT 1000", "more entries than such a file can have"),
    ("UPDATE origin_costs SET peak = :one", "too few numbers"),
    ("UPDATE slices SET count = 1, origins = :large, changes = :one", "origin is out of range"),
    (f"DROP TABLE files; CREATE VIEW Files AS {ENDLESS}", "computed, not stored"),
    ("DROP TABLE files; CREATE TABLE files (id INTEGER PRIMARY KEY, path AS (hex(zeroblob(1e8))))",
     "computed, not stored"),
])
def test_broken_rules(demo_recording, script, message):
    blobs = {"zero": column(0), "one": column(1), "large": column(1 << 40), "huge": column(1, claimed=1 << 40)}
    assert_refused(edited(demo_recording, script, **blobs), message)


@pytest.mark.parametrize("blob", [column(1, claimed=1 << 40), column(7), b"not zstd"])
def test_a_damaged_log(demo_recording, blob):
    assert_refused(edited(demo_recording, "UPDATE chunks SET kinds = :blob", blob=blob), "in table chunks",
                   *EVERYTHING)
