"""The frames of Python scripts."""
import collections
import json
import re
import shutil
from pathlib import Path

import pytest

from pythons import DEBIANS, PYTHONS, setting
from servers import attached, serving
from support import PROGRAMS, ROOT, build, folded, query, record, report, run, tool

SCRIPTS = PROGRAMS / "python"
FIRST_SIZE = 7_000_001
MOST_FRAMES = 4096
LIBRARY_FLAGS = ["-shared", "-fPIC", f"-I{ROOT}/data/include"]

Frame = collections.namedtuple("Frame", "function file line module")

pytestmark = pytest.mark.unsanitized
every_python = pytest.mark.parametrize("python", PYTHONS)


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    library = build("python/own.c", *LIBRARY_FLAGS, output=tmp_path_factory.mktemp("python") / "own.so")
    return {"OWN_LIBRARY": str(library), "PYTHONDONTWRITEBYTECODE": "1", "PYTHONMALLOC": "pymalloc"}


def line_of(script, text):
    (number,) = [number for number, line in enumerate((SCRIPTS / script).read_text().splitlines(), 1) if text in line]
    return number


def sql(recording, statement):
    return json.loads(tool("sql", "--format", "json", recording, statement).stdout)


def marked_stacks(recording):
    """The stacks of the blocks whose sizes mark them, innermost first, by pid and size."""
    blocks = sql(recording, "SELECT pid, size, stack FROM allocations JOIN processes ON processes.id = process"
                            f" WHERE size BETWEEN {FIRST_SIZE} AND {FIRST_SIZE + 10_000}")
    stacks = collections.defaultdict(list)
    for row in sql(recording, f"SELECT stack, {', '.join(Frame._fields)} FROM stack_frames WHERE stack IN"
                              f" ({', '.join(str(block['stack']) for block in blocks)}) ORDER BY stack, depth"):
        stacks[row.pop("stack")].append(Frame(**row))
    return {(block["pid"], block["size"]): stacks[block["stack"]] for block in blocks}


def stacks_by_size(recording):
    return {size: stack for (_, size), stack in marked_stacks(recording).items()}


def scripted(stack):
    return [[frame.function, frame.file, frame.line] for frame in stack if frame.file and frame.file == frame.module]


def names(stack, *files):
    """Of the frames in scripts and in some source files."""
    return [frame.function for frame in stack if frame.file and (scripted([frame]) or frame.file.endswith(files))]


def record_points(python, script, env, *flags):
    """Returns what the script saw at each point, with our stack there."""
    done = tool("record", "-q", "-o", "run.db", *flags, "--", python, SCRIPTS / script, env=env)
    ours = marked_stacks("run.db")
    points = map(json.loads, done.stdout.splitlines())
    return done, [(label, seen, ours[pid, size]) for label, pid, size, seen in points]


@every_python
def test_the_offsets_are_those_of_the_versions_headers(python):
    assert run(build("python/layout.c", "-w", f"-I{ROOT}", f"-I{setting(python, 'INCLUDEPY')}")).stdout == "compared\n"


@every_python
@pytest.mark.parametrize("allocator", ["pymalloc", "malloc"])
def test_stacks_are_those_that_the_script_sees(python, allocator, env):
    _, points = record_points(python, "shapes.py", {**env, "PYTHONMALLOC": allocator})
    assert {label for label, _, _ in points} == set(
        re.findall(r"point[(,]\s*[\"']([\w ]+)", (SCRIPTS / "shapes.py").read_text()))
    for label, seen, ours in points:
        assert (label, scripted(ours)) == (label, seen)
        assert not [frame for frame in ours[:-1] if re.match(r"python[\d.]+$", Path(frame.module or "").name)], label

    direct, released, in_thread = [names(ours, "own.c") for label, _, ours in points if label == "callback"]
    assert direct == released == ["take", "point", "callback", "call_back", "callbacks", "<module>"]
    assert in_thread == ["take", "point", "callback", "call_back", "start_thread"]
    assert report("run.db", "--min-size", str(FIRST_SIZE), "--by", "allocations")["sites"][0]["function"] == "take"


@every_python
def test_each_frame_stands_at_the_native_frame_that_runs_it(python, env):
    Path("nested.py").write_text("def outer():\n    sorted([1], key=middle)\n"
                                 "def middle(_):\n    inner()\n"
                                 f"def inner():\n    bytearray({FIRST_SIZE})\n"
                                 "outer()")
    recording = record(python, "nested.py", env=env, flags=["--verify-stacks"])
    (stack,) = folded(recording, "allocated", "--interpreter-frames", "--min-size", str(FIRST_SIZE))
    assert re.search(r";PyEval_EvalCode;.*<module>;outer;_PyEval_EvalFrameDefault;.+;middle;inner;"
                     r"_PyEval_EvalFrameDefault;", ";".join(stack))


@every_python
def test_a_native_recursion_keeps_the_script_frames_that_began_it(python, env):
    Path("nested.py").write_text("import json\n"
                                 "def load(text):\n    return json.loads(text)\n"
                                 "def narrow():\n    load(TEXT)\n"
                                 "def wide():\n    sorted([TEXT], key=load)\n"
                                 f"TEXT = ('[\"' + 'x' * {FIRST_SIZE} + '\",') * 5 + '0' + ']' * 5\n"
                                 "narrow(); wide(); narrow()")
    recording = record(python, "nested.py", env={**env, "PYTHONMALLOC": "malloc"})
    stacks = folded(recording, "allocations", "--interpreter-frames", "--min-size", str(FIRST_SIZE))
    counts = collections.Counter()
    for stack, count in stacks.items():
        scripts = [name for name in stack if name in ("narrow", "wide", "load", "loads") or "JSONDecoder" in name]
        if "loads" in scripts:
            counts[(*scripts, stack[stack.index(scripts[-1]) + 1])] += count
    inner = ("load", "loads", "JSONDecoder.decode", "JSONDecoder.raw_decode", "_PyEval_EvalFrameDefault")
    assert counts == {("narrow", *inner): 10, ("wide", *inner): 5}
    verified = tool("record", "-q", "-o", "verified.db", "--verify-stacks", "--", python, "nested.py", env=env)
    assert "none differs" in verified.stderr


@every_python
def test_equal_script_frames_at_different_native_frames(python, env):
    build("python/fresh_chain.c", "-w", *LIBRARY_FLAGS, f"-I{setting(python, 'INCLUDEPY')}", output=Path("fresh.so"))
    Path("nested.py").write_text("import ctypes\n"
                                 "call = ctypes.PyDLL('./fresh.so').take_and_call\n"
                                 "call.argtypes = ctypes.c_size_t, ctypes.py_object\n"
                                 f"sizes = list(range({FIRST_SIZE}, {FIRST_SIZE + 4}))\n"
                                 "def step():\n    sizes and call(sizes.pop(), step)\n"
                                 "step()")
    stacks = folded(record(python, "nested.py", env=env), "allocations", "--interpreter-frames",
                    "--min-size", str(FIRST_SIZE))
    calls = [[name for name in stack if name in ("step", "take_and_call")] for stack in stacks]
    assert sorted(calls, key=len) == [["take_and_call"] * outer + ["step", "take_and_call"] for outer in range(4)]


@every_python
def test_a_deep_stack_keeps_its_innermost_frames(python, env):
    _, ((_, deep, cut), (_, shallow, whole)) = record_points(python, "deep.py", env)
    assert (cut[0].function, scripted(cut), cut[-1].function) == ("take", deep[:MOST_FRAMES], "[stack cut]")
    assert (scripted(whole), whole[-1].function) == (shallow, "_start")


@every_python
def test_a_subinterpreters_frames_follow_those_that_called_it(python, env):
    stacks = stacks_by_size(record(python, SCRIPTS / "subinterpreter.py", env=env))
    for index in range(6):
        frames = [(name, line) for name, _, line in scripted(stacks[FIRST_SIZE + index])]
        assert frames[:4] == [("inside", 2), ("<module>", 3), ("run", line_of("subinterpreter.py", "run_string")),
                              ("twice", line_of("subinterpreter.py", "    run(size)") + index % 2)]
        assert frames[4][0] == ("<module>" if index < 4 else "Thread.run")
    assert names(stacks[FIRST_SIZE + 6]) == ["<module>"]


@every_python
def test_a_daemon_thread_outlives_its_state(python, env):
    recording = record(python, SCRIPTS / "daemon.py", env={**env, "MALLOC_PERTURB_": "85"})
    stacks = folded(recording, "allocations", "--function", "take_for_ever")
    assert {"<lambda>" in stack for stack in stacks} == {True, False}


@every_python
def test_a_signal_handler_may_take_a_stack_at_any_instruction(python, env):
    recording = record(python, SCRIPTS / "interrupted.py", "1500", env=env)
    stacks = folded(recording, "allocations", "--function", "interrupt")
    assert sum(stacks.values()) >= 1500
    assert any("work" in stack and "recurse" in stack for stack in stacks)


@every_python
def test_attaching_twice(python):
    with serving(python, SCRIPTS / "server.py") as server:
        for size in FIRST_SIZE, FIRST_SIZE + 1:
            with attached(server):
                assert server.ask(size) == "done"
            assert names(stacks_by_size("run.db")[size]) == ["handle", "serve", "<module>"]


def check_embedded(recording):
    stacks = stacks_by_size(recording)
    assert names(stacks[FIRST_SIZE], "embed.c") == ["first", "<module>", "run_script", "main"]
    assert names(stacks[FIRST_SIZE + 1], "embed.c") == ["again", "<module>", "run_script", "main"]
    assert names(stacks[FIRST_SIZE + 2], "embed.c") == names(stacks[FIRST_SIZE + 3], "embed.c") == ["main"]
    assert names(stacks[FIRST_SIZE + 8], "embed.c") == ["outlive_state"]
    sites = report(recording, "--by", "allocated", "--min-size", str(FIRST_SIZE))["sites"]
    assert {site["function"] for site in sites} == {"first", "again", "main", "outlive_state"}


@every_python
@pytest.mark.parametrize("linked", [True, False], ids=["linked", "loaded"])
def test_an_embedded_interpreter(python, linked):
    folder = setting(python, "LIBDIR")
    library = f"{folder}/libpython{setting(python, 'LDVERSION')}.so"
    program = build("python/embed.c", *(["-Wl,--no-as-needed", library, f"-Wl,-rpath,{folder}"] if linked else []))
    env = {"PYTHONHOME": setting(python, "prefix"), "MALLOC_PERTURB_": "85"}
    check_embedded(record(program, *([] if linked else [library]), env=env))


def test_an_interpreter_that_is_linked_into_the_program():
    archive = Path(setting(DEBIANS, "LIBPL"), setting(DEBIANS, "LIBRARY"))
    # Debian 13's archive lacks the code behind _sha2, which the program does not use.
    lenient = "-Wl,--warn-unresolved-symbols"
    check_embedded(record(build("python/embed.c", "-no-pie", "-rdynamic", "-Wl,-u,PyRun_SimpleString", archive, lenient,
                                "-lm", "-lz", "-lexpat")))


@pytest.mark.parametrize("version, flags, why", [
    ("0x030f00f0", ["-rdynamic"], "Python 3.15.0 .* only versions 3.11 to 3.14"),
    ("0x030e00a1", ["-rdynamic"], "alpha or beta"),
    ("0x030d01f0", ["-rdynamic", "-DFREE_THREADED=1"], "Python 3.13.1 .* free-threaded"),
    ("0x030c00f0", ["-rdynamic"], "structures differ"),
    ("0x030c00f0", [], "Link it with -rdynamic"),
])
def test_an_unknown_build_keeps_its_native_stacks_and_the_report_says_why(version, flags, why):
    recording = record(build("python/pretend.c", "-w", "-fno-inline", f"-DVERSION={version}", *flags))
    assert re.search(why, " ".join(tool("report", recording).stdout.split()))
    result = report(recording)
    assert re.search(why, result["no_script_frames"])
    assert [frame["function"] for frame in result["sites"][0]["stack"][:3]] == [
        "_PyEval_EvalFrameDefault", "PyEval_EvalFrameEx", "main"]


def top_sites(recording, *flags):
    return [(site["function"], Path(site["file"] or "").name, site["line"])
            for site in report(recording, *flags)["sites"]]


@every_python
def test_peak_and_growth_name_the_lines_of_a_numpy_script(python, env):
    recording = record(python, SCRIPTS / "arrays.py", env={**env, "OPENBLAS_NUM_THREADS": "1"})
    caches = ("caches", "arrays.py", line_of("arrays.py", "cache.append"))
    assert top_sites(recording)[:2] == [caches, ("passes", "arrays.py", line_of("arrays.py", ".sum()"))]
    growth = report(recording, "--by", "growth", "--from", "mark:imported", "--to", "mark:done")
    # A stall near the end makes it possible growth.
    first, *others = sorted(growth["sites"] + growth["possible_growth"], key=lambda site: -site["value"])
    assert (first["function"], first["line"]) == (caches[0], caches[2])
    assert sum(site["value"] for site in others) < first["value"] / 1000  # numpy recycles some tiny blocks
    assert top_sites(recording, "--wrapper", "caches")[0] == ("main", "arrays.py", line_of("arrays.py", "  caches()"))
    assert report(recording)["no_script_frames"] is None
    assert "To see what holds" not in tool("report", "--by", "growth", "--from", "mark:imported", recording).stdout


def test_installed_code_is_the_site_only_where_none_is_the_users(env):
    packages = Path("site-packages").absolute()
    packages.mkdir()
    Path("bin").mkdir()
    build("python/own.c", *LIBRARY_FLAGS, "-g0", output=packages / "foreign.so")
    shutil.copy(env["OWN_LIBRARY"], packages / "own.so")
    (packages / "package.py").write_text(
        f"import ctypes\ndef main(name): ctypes.CDLL('{packages}/' + name).take({FIRST_SIZE})")
    for script, library, site in [("user.py", "foreign.so", "test_malloc"), ("user.py", "own.so", "take"),
                                  ("bin/launcher", "foreign.so", "main")]:
        call = f"package.main('{library}')"
        Path(script).write_text(f"import package\ndef test_malloc(): {call}\n"
                                + ("test_malloc()" if script == "user.py" else call))
        assert top_sites(record(DEBIANS, script, env={"PYTHONPATH": str(packages)}))[0][0] == site


def test_a_diff_tells_the_bodies_of_modules_apart():
    Path("job.py").write_text("import first, second")
    for output, sizes in ("old.db", [FIRST_SIZE, 0]), ("new.db", [0, FIRST_SIZE]):
        for name, size in zip(["first.py", "second.py"], sizes):
            Path(name).write_text(f"kept = bytearray({size})")
        record(DEBIANS, "-SB", "job.py", output=output)
    rows = tool("diff", "--min-size", str(FIRST_SIZE), "old.db", "new.db").stdout
    assert dict(re.findall(r"(gone|new) +<module> +(\S+)", rows)) == {"gone": "first.py:1", "new": "second.py:1"}
    assert "through" not in tool("report", "--by", "peak", "--top", "1", "new.db").stdout


def test_advice_is_for_the_users_scripts_only():
    churn = f"def churn():\n    for _ in range(300): bytearray({FIRST_SIZE})\nchurn()"
    for folder, advised in ("project", ["churn"]), ("site-packages", []):
        Path(folder).mkdir()
        Path(folder, "job.py").write_text(churn)
        recording = record(DEBIANS, "-S", Path(folder, "job.py"))
        assert [advice["function"] for advice in report(recording, "--advice")["advice"]] == advised


def test_frames_reach_every_export_and_survive_an_import_and_a_renaming():
    Path("job.py").write_text(f"class Job:\n    def fill(self):\n        return bytearray({FIRST_SIZE})\nJob().fill()")
    direct = record(DEBIANS, "job.py")
    record(DEBIANS, "job.py", output="run.raw.zst", flags=["--raw"])
    tool("import", "-o", "imported.db", "run.raw.zst")
    tool("symbolize", "-o", "named.db", direct)
    for recording in direct, "imported.db", "named.db":
        assert top_sites(recording)[0] == ("Job.fill", "job.py", 3)
        assert query(recording, "SELECT role, runtime FROM runtime_modules JOIN modules ON id = module"
                                " WHERE path LIKE '%job.py'") == [("script", "Python")]
    for form in "folded", "callgrind", "dot", "massif", "svg":
        assert "Job.fill" in tool("export", "--format", form, direct).stdout, form
    assert query(direct, "SELECT size FROM files WHERE path LIKE '%job.py'") == [(Path("job.py").stat().st_size,)]


def test_a_leak_shows_its_script_and_rules_match_either_kind_of_frame(env):
    Path("job.py").write_text("import ctypes, sys\ndef leaks():\n    ctypes.CDLL(sys.argv[1]).lose(4321)\nleaks()")
    recording = record(DEBIANS, "job.py", env["OWN_LIBRARY"])
    for form in "text", "json", "sarif", "junit":
        assert "job.py" in tool("check", "--format", form, recording, status=23).stdout, form
    assert ".lose(4321)" in tool("check", "--depth", "0", "--wrapper", "lose", recording, status=23).stdout
    tool("check", "--generate-suppressions", "made.supp", recording, status=None)
    assert "fun:leaks\n" in Path("made.supp").read_text()
    Path("script.supp").write_text("leak:job.py\n")
    Path("native.supp").write_text("{\nx\nMemcheck:Leak\nfun:malloc\nfun:lose\n...\n"
                                   "fun:_PyEval_EvalFrameDefault\nfun:PyEval_EvalCode\n}\n")
    for rules in "made.supp", "script.supp", "native.supp":
        done = tool("check", "--format", "json", "--suppressions", rules, recording, status=None)
        assert json.loads(done.stdout)["leaks"] == [], rules
