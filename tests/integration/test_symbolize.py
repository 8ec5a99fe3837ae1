"""Debug files that come later or from a server, and those that cannot be read."""
import hashlib
import http.server
import os
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from support import LIMIT_S, PROGRAMS, ROOT, TOOL, build, edit, folded, query, record, report, run, tool, wait_until

FIXTURES = ROOT / "tests" / "fixtures"
FRAMES = """SELECT modules.path, address, depth, name, mangled, named, files.path, line FROM frames
            JOIN locations ON locations.id = location JOIN functions ON functions.id = function
            LEFT JOIN modules ON modules.id = locations.module LEFT JOIN files ON files.id = file ORDER BY 1, 2, 3"""
COSTS = "SELECT name, allocations, allocated, peak, unfreed FROM function_costs JOIN functions ON id = function"


def build_stripped(*flags):
    """Builds ./app from a copy of its source, and moves its debug information to later/app.debug."""
    shutil.copy2(ROOT / "tests" / "cases" / "inlined_functions.c", "app.c")
    program = build(Path("app.c").absolute(), *flags)
    Path("later").mkdir(exist_ok=True)
    run("objcopy", "--only-keep-debug", program, "later/app.debug")
    shutil.copy2(program, "whole")
    run("strip", program)
    return program


def names_in(recording):
    return {name for (name,) in query(recording, "SELECT name FROM functions WHERE named")}


def test_result_is_that_of_a_run_with_the_debug_file():
    recording = record(build_stripped())
    recording.chmod(0o600)
    assert "first_host" not in names_in(recording)
    assert "wrote run.db" in tool("symbolize", "--debug-dir", "later", "run.db").stderr
    shutil.copy2("whole", "app")
    reference = record("./app", output="reference.db")
    assert "inlined_inner" in names_in(recording) and recording.stat().st_mode & 0o777 == 0o600
    for sql in FRAMES, COSTS + " ORDER BY 1, 2, 3", "SELECT path, checksum, size, modified FROM files ORDER BY 1":
        assert query(recording, sql) == query(reference, sql)
    assert folded(recording, "allocated") == folded(reference, "allocated")
    assert query(recording, "PRAGMA integrity_check") == [("ok",)] and not query(recording, "PRAGMA foreign_key_check")


def test_names_are_never_lost():
    program = build_stripped()
    shutil.copy2("whole", program)
    before = record(program).read_bytes()
    run("strip", program)
    assert "did not change" in tool("symbolize", "run.db").stderr
    program.unlink()
    assert tool("symbolize", "-q", "run.db").stderr == ""
    assert Path("run.db").read_bytes() == before


def test_one_module_gains_while_another_is_gone():
    Path("part.c").write_text("#include <stdlib.h>\nvoid *part(void) { return malloc(5); }\n"
                              "__attribute__((constructor)) static void begin(void) { part(); }")
    library = build(Path("part.c").absolute(), "-shared", "-fPIC")
    recording = record(build_stripped("-Wl,--no-as-needed", library))
    digest = query(recording, "SELECT * FROM files WHERE path LIKE '%/part.c'")
    assert digest[0][2] == hashlib.sha256(Path("part.c").read_bytes()).hexdigest()
    library.unlink()
    Path("part.c").write_text("edited")
    Path("app.c").write_text("edited")
    tool("symbolize", "--debug-dir", "later", recording)
    assert {"begin", "inlined_inner"} <= names_in(recording)
    assert query(recording, "SELECT * FROM files WHERE path LIKE '%/part.c'") == digest
    assert query(recording, "SELECT checksum FROM files WHERE path LIKE '%/app.c'") == [(None,)]


@pytest.mark.parametrize("change", ["", "UPDATE run SET host = host || '-2'", "UPDATE modules SET modified = NULL"],
                         ids=["here", "another host", "undated"])
def test_only_sources_of_the_run_get_checksums(change):
    edit(record(build_stripped()), change)
    modules = query("run.db", "SELECT * FROM modules")
    tool("symbolize", "--debug-dir", "later", "run.db")
    checksum = None if change else hashlib.sha256(Path("app.c").read_bytes()).hexdigest()
    assert query("run.db", "SELECT checksum FROM files WHERE path LIKE '%/app.c'") == [(checksum,)]
    assert query("run.db", "SELECT * FROM modules") == modules


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["with build id", "without"])
def test_another_build_gives_no_names(flags):
    before = record(build_stripped(*flags)).read_bytes()
    build("recurse.c", *flags, output="app")
    assert "only another build" in tool("symbolize", "run.db").stderr
    assert Path("run.db").read_bytes() == before


@pytest.mark.parametrize("version", [1, 2])
def test_older_formats(version):
    """The fixture's program is gone, so one of its locations is pointed at ./app."""
    program = build_stripped()
    shutil.copy2("whole", program)
    ((build_id, address),) = query(record(program), """
        SELECT build_id, min(address) FROM locations JOIN modules ON modules.id = locations.module
        JOIN frames ON location = locations.id JOIN functions ON functions.id = function
        WHERE name = 'inlined_inner'""")
    shutil.copyfile(FIXTURES / f"format-{version}.db", "old.db")
    edit("old.db", f"""INSERT INTO modules (path, build_id) VALUES ('{program}', '{build_id}');
                       INSERT INTO locations (module, address) SELECT max(id), {address} FROM modules""")
    names, totals, costs = names_in("old.db"), report("old.db")["totals"], query("old.db", COSTS)
    tool("symbolize", "old.db")
    assert names_in("old.db") >= names | {"inlined_inner"} and report("old.db")["totals"] == totals
    assert {row for row in costs if row[0] in names} <= set(query("old.db", COSTS))
    assert query("old.db", "PRAGMA user_version") == [(version,)]


def test_output_leaves_the_recording_and_triggers_do_not_run():
    recording = record(build_stripped())
    edit(recording, "CREATE TRIGGER spoil AFTER DELETE ON frames BEGIN DELETE FROM leaks; DELETE FROM run; END")
    before = recording.read_bytes()
    tool("symbolize", "--debug-dir", "later", "-o", "named.db", recording)
    assert recording.read_bytes() == before and "inlined_inner" in names_in("named.db")
    assert report("named.db")["totals"] == report(recording)["totals"]


def test_failed_write_leaves_the_recording():
    before = record(build_stripped()).read_bytes()
    done = run("sh", "-c", 'ulimit -f 50; exec "$0" symbolize --debug-dir later run.db', TOOL, status=1)
    assert "cannot write" in done.stderr and Path("run.db").read_bytes() == before
    assert not list(Path().glob(".heaptrack-c-*"))


def test_refusals():
    assert "heaptrack-c import" in tool("symbolize", FIXTURES / "format-2.raw.zst", status=1).stderr
    assert "No such file" in tool("symbolize", "absent.db", status=1).stderr
    assert "not a heaptrack-c recording" in tool("symbolize", PROGRAMS / "leaky.c", status=1).stderr
    assert "takes a folder" in tool("symbolize", "--debug-dir", "absent", "run.db", status=2).stderr
    said = tool("-q", "-o", "run.db", "sh", "-c", 'unset LD_PRELOAD; "$0" symbolize run.db', TOOL, status=1).stderr
    assert "still being recorded" in said


@pytest.mark.parametrize("separate", [False, True])
def test_zstd_sections_are_read_or_draw_a_warning(separate):
    program = build_stripped()
    if separate:
        run("objcopy", "--compress-debug-sections=zstd", "later/app.debug", "app.debug")
        run("objcopy", "--add-gnu-debuglink=app.debug", program)
    else:
        run("objcopy", "--compress-debug-sections=zstd", "whole", program)
    said = tool("-q", "-o", "run.db", program).stderr
    assert "first_host" in names_in("run.db")
    assert ("compressed with zstd" in said) != ("inlined_inner" in names_in("run.db"))
    assert ("compressed with zstd" in tool("symbolize", "run.db").stderr) == ("zstd" in said)


@pytest.mark.parametrize("packed, words", [(True, ".dwp file"), (False, ".dwo files")])
def test_split_dwarf_is_read_or_draws_a_warning(packed, words):
    program = build(ROOT / "tests" / "cases" / "inlined_functions.c", "-gsplit-dwarf", "-gdwarf-4")
    assert tool("-q", "-o", "run.db", program).stderr == ""
    if packed:
        run("dwp", "-e", program)
    for part in Path().glob("*.dwo"):
        part.unlink()
    assert (words in tool("-q", "-o", "run.db", program).stderr) != ("inlined_inner" in names_in("run.db"))


@pytest.fixture
def server():
    """A debuginfod server on loopback that has later/app.debug. While `stalled`, it answers nothing."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.path)
            if served.stalled:
                ended.wait(LIMIT_S)
                return
            if self.path.split("/")[2] not in run("readelf", "-n", served.file).stdout:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Length", str(served.file.stat().st_size))
            self.end_headers()
            self.wfile.write(served.file.read_bytes())

        def log_message(self, *_):
            pass

    ended = threading.Event()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.stalled, served.file = [], False, Path("later/app.debug").absolute()
        served.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{served.server_port}", "no_proxy": "127.0.0.1",
                      "DEBUGINFOD_CACHE_PATH": str(Path("cache").absolute()), "DEBUGINFOD_TIMEOUT": str(10 * LIMIT_S)}
        threading.Thread(target=served.serve_forever, args=[0.01]).start()
        yield served
        ended.set()
        served.shutdown()


@pytest.mark.parametrize("command", ["record", "check", "import", "symbolize", "symbolize elsewhere"])
def test_debuginfod_is_asked_for(command, server):
    program = build_stripped()
    arguments = ["-o", "run.db", "--", program]
    if command == "import":
        arguments = ["-o", "run.db", record(program, output="run.raw", flags=["--raw"])]
    elif command.startswith("symbolize"):
        arguments = [record(program)]
    if command.endswith("elsewhere"):
        program.unlink()
    tool(command.split()[0], *arguments, env=server.env, status=None)
    assert not server.requests and "inlined_inner" not in names_in("run.db")
    tool(command.split()[0], "--debuginfod", *arguments, env=server.env, status=None)
    assert server.requests and "inlined_inner" in names_in("run.db")


def test_program_keeps_its_servers(server):
    done = tool("-q", "-o", "run.db", "printenv", "DEBUGINFOD_URLS", env=server.env)
    assert done.stdout == server.env["DEBUGINFOD_URLS"] + "\n" and not server.requests


def test_debuginfod_without_a_server_says_so():
    assert "names no server" in tool("-q", "--debuginfod", "-o", "run.db", "true").stderr


@pytest.mark.parametrize("command, status", [("record", 0), ("symbolize", -signal.SIGINT)])
def test_stalled_server_is_named_and_ctrl_c_gives_up(command, status, server):
    program = build_stripped()
    arguments = ["-o", "run.db", program] if command == "record" else [record(program)]
    server.stalled = True
    with subprocess.Popen([TOOL, command, "--debuginfod", *arguments], stderr=subprocess.PIPE, text=True,
                          env={**os.environ, **server.env}) as process:
        assert "asking debuginfod" in process.stderr.readline()
        wait_until(lambda: server.requests)
        process.send_signal(signal.SIGINT)
        assert process.wait(LIMIT_S) == status
    assert report("run.db")["complete"] and len(server.requests) == 1


def test_ctrl_c_frees_a_program_whose_inspection_waits_for_a_stalled_server(server):
    server.stalled = True
    command = [TOOL, "-q", "--debuginfod", "--inspect", "-o", "run.db", "sleep", str(10 * LIMIT_S)]
    with subprocess.Popen(command, env={**os.environ, **server.env}) as process:
        wait_until(lambda: server.requests)
        # The first is for the program, which is then inspected.
        wait_until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
    assert report("run.db")["complete"] and len(server.requests) == 1
