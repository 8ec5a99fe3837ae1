"""`check` on Python: small objects, what imports leave behind, and a missing Py_DECREF."""
from pathlib import Path

import pytest

from check_support import CLEAN, LEAKS, check, verdict
from pythons import PYTHONS, setting
from support import PROGRAMS, build, record

BYTES_HEADER = 33
CALLS = 200


@pytest.fixture(scope="module", params=PYTHONS)
def python(request):
    return request.param


def build_extension(python, folder, *flags):
    include = setting(python, "INCLUDEPY")
    build("python/leaky.c", "-shared", "-fPIC", "-I" + include, *flags, output=folder / "leaky.so")


@pytest.fixture(scope="module")
def extension(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    build_extension(python, folder)
    return f"import sys; sys.path[:0] = ['.', '{folder}']; import leaky\n"


def judge(python, script, *flags, status, allocator=""):
    return verdict("--", python, "-S", *flags, "-c", script, status=status, env={"PYTHONMALLOC": allocator})


def assert_loses(result, size):
    """A stale pointer may hide a few."""
    blocks = sum(leak["blocks"] for leak in result["leaks"]
                 if leak["status"] == "fails" and leak["bytes"] == leak["blocks"] * (size + BYTES_HEADER))
    assert CALLS * 0.9 <= blocks <= CALLS


@pytest.mark.unsanitized
@pytest.mark.parametrize("allocator", ["", "malloc"])
def test_importing_numpy_passes(python, allocator):
    result = verdict("--", python, "-c", "import numpy", status=CLEAN,
                     env={"PYTHONMALLOC": allocator, "OPENBLAS_NUM_THREADS": "1"})
    assert result["python_unseen"] is None
    assert result["totals"]["suppressed"]


def test_a_correct_extension_passes(python, extension):
    result = judge(python, extension + "for f in leaky.make_bytes, leaky.make_list: f(20, False); f(2000, False)",
                   status=CLEAN)
    assert result["python_unseen"] is None


@pytest.mark.parametrize("size, allocator, flags", [(20, "", []), (2000, "", []), (20, "malloc", []), (20, "", ["-I"])])
def test_a_missing_decref_fails(python, extension, size, allocator, flags):
    result = judge(python, extension + f"for _ in range({CALLS}): leaky.make_bytes({size}, True)",
                   *flags, status=LEAKS, allocator=allocator)
    assert_loses(result, size)
    leak = max(result["leaks"], key=lambda leak: leak["blocks"])
    assert (leak["function"], leak["file"]) == ("make_bytes", str(PROGRAMS / "python/leaky.c"))
    assert "<module>" in [frame["function"] for frame in leak["stack"]]


def test_the_collector_hides_no_list_and_a_borrowed_object_counts(python, extension):
    script = f"for _ in range({CALLS}): leaky.make_list(50, True); leaky.borrow(bytes(70), True)"
    result = judge(python, extension + script, status=LEAKS)
    assert_loses(result, 70)
    assert sum(leak["indirect_blocks"] for leak in result["leaks"]) >= CALLS


def test_a_call_during_an_import_fails(python, extension):
    Path("module.py").write_text(f"import leaky\nfor _ in range({CALLS}): leaky.make_bytes(20, True)")
    assert_loses(judge(python, extension + "import module", status=LEAKS), 20)


@pytest.mark.parametrize("flags", [[], ["-DIN_PHASES"]], ids=["at once", "in phases"])
def test_only_an_extensions_own_buffer_fails_at_its_import(python, flags):
    build_extension(python, Path.cwd(), "-DLEAK_AT_IMPORT", *flags)
    result = judge(python, "import leaky", status=LEAKS)
    assert [leak["bytes"] / leak["blocks"] for leak in result["leaks"] if leak["status"] == "fails"] == [4321]


def test_a_daemon_thread_that_the_interpreter_ends_loses_nothing(python, extension):
    judge(python, extension + "import threading, time\nthreading.Thread(target=leaky.outlive, daemon=True).start()\n"
          "while not leaky.has_daemon(): time.sleep(0.001)", status=CLEAN)


def test_the_program_sees_no_change(python):
    script = ("import os, sys; before = sys.getallocatedblocks(); kept = [object() for _ in range(5000)]\n"
              "print(round(sys.getallocatedblocks() - before, -3), os.environ.get('PYTHONMALLOC'))")
    done = check("--", "env", "-u", "PYTHONMALLOC", python, "-S", "-c", script, status=CLEAN)
    assert done.stdout.startswith("5000 None\n")


def test_what_is_not_seen_is_said(python):
    result = judge(python, "pass", status=CLEAN, allocator="pymalloc")
    assert result["python_unseen"] == "small_objects"
    assert "small objects were not seen: set PYTHONMALLOC=malloc" in result["summary"]

    recording = record(python, "-S", "-c", "pass", env={"PYTHONMALLOC": ""})
    assert "small objects were not seen" in check(recording, status=CLEAN).stdout

    # Garbage that has yet to be collected is no leak.
    result = judge(python, "import os, gc; gc.disable()\nfor _ in range(500): a = []; a.append(a)\nos._exit(0)",
                   status=CLEAN)
    assert result["python_unseen"] == "containers"
