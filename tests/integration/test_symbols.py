"""Names, files and lines."""
import os
import re
import struct
from pathlib import Path

import pytest

from support import PROGRAMS, ROOT, TOOL, build, cost_under, folded, query, record, run

FRAMES = ("SELECT functions.name, mangled, files.path, line FROM frames JOIN functions ON functions.id = function "
          "LEFT JOIN files ON files.id = file")


def line_of(source, text):
    return next(number for number, line in enumerate(source.read_text().splitlines(), 1) if text in line)


@pytest.mark.parametrize("flags", [[], ["-gdwarf-4", "-no-pie"], ["-gz"], ["-gsplit-dwarf"]], ids=" ".join)
def test_inlined_frames_have_the_lines_of_their_calls(flags):
    source = ROOT / "tests" / "cases" / "inlined_functions.c"
    frames = {(name, path, line) for name, _, path, line in query(record(build(source, *flags)), FRAMES)}
    assert frames >= {("inlined_inner", str(source), line_of(source, "malloc(100")),
                      ("inlined_outer", str(source), line_of(source, "inlined_inner(slot)")),
                      ("first_host", str(source), line_of(source, "inlined_outer(0)"))}


def test_cpp_names():
    recording = record(build("cpp_names.cpp"))
    names = {name: mangled for name, mangled, _, _ in query(recording, FRAMES)}
    assert names["shop::Shelf<long>::stock(int)"] == "_ZN4shop5ShelfIlE5stockEi"
    assert "(anonymous namespace)::hidden_helper" in names
    assert "main::{lambda()#1}::operator()() const" in names
    assert ("_Znam",) in query(recording, "SELECT allocator FROM locations")


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust_names_and_threads(mangling):
    run("rustc", "-g", "-Copt-level=1", *mangling, PROGRAMS / "rust_names.rs")
    recording = record("./rust_names")
    assert cost_under(recording, "rust_names::inventory::stock", "allocated", "--thread", "stocker") == 8000


def test_stripped_code_is_grouped_by_function():
    program = build(ROOT / "tests" / "cases" / "malloc_calloc.c")
    start = int(re.search(r"(\w+) T zero_sizes", run("nm", program).stdout)[1], 16)
    run("strip", program)
    assert cost_under(record(program), f"malloc_calloc+{start:#x}", "allocations") == 4


def test_libc_functions_go_by_their_public_names():
    stacks = folded(record(build(ROOT / "tests" / "cases" / "libc_strings.c")), "allocations")
    assert any(stack[-2:] == ("use_strdup", "strdup") for stack in stacks)


@pytest.mark.parametrize("place, linked", [("other.dbg", True), (".debug/other.dbg", True), ("recurse.debug", False),
                                           (".debug/recurse.debug", False), (".debug/recurse", False)])
def test_debug_file_is_found_by_its_name(place, linked):
    program = build("recurse.c")
    Path(".debug").mkdir()
    run("objcopy", "--only-keep-debug", program, place)
    run("objcopy", "--strip-all", *[f"--add-gnu-debuglink={place}"] * linked, program)
    assert ("main", str(PROGRAMS / "recurse.c")) in {row[::2] for row in query(record(program, "1"), FRAMES)}


@pytest.mark.unsanitized
def test_libdebuginfod_is_not_loaded_unasked():
    program = build("recurse.c", "-s")
    loaded = run(TOOL, "-q", "-o", "run.db", program, "1", env={"LD_DEBUG": "files"}).stderr
    assert "libdw.so" in loaded and "libdebuginfod.so" not in loaded


def test_debug_file_of_another_build_is_not_used():
    program = build("recurse.c")
    run("objcopy", "--only-keep-debug", program, "recurse.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=recurse.debug", program)
    run("objcopy", "--only-keep-debug", build("known_peak.c"), "recurse.debug")
    (stack,) = folded(record(program, "1"), "allocations")
    assert stack[-1].startswith("recurse+0x")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_files_may_be_deleted_and_replaced_during_the_run(build_id):
    flag = f"-Wl,--build-id={build_id}"
    for name in "original", "replacement":
        build("vanishing.c", flag, f"-DPLUGIN={name}", "-shared", "-fPIC", output=f"{name}.so")
    recording = record(build("vanishing.c", flag), "./original.so", "replacement.so")
    assert cost_under(recording, "after_deletion", "allocated") == 123
    assert cost_under(recording, "original", "allocated") == 642
    assert (str(Path("original.so").resolve()),) in query(recording, "SELECT path FROM modules")


def test_the_cached_copy_of_libcs_debug_file_gives_the_same_names(tmp_path):
    def frames(cache):
        recording = record("sort", "/etc/passwd", env={"XDG_CACHE_HOME": str(cache)})
        return query(recording, """SELECT DISTINCT name, path, line FROM frames
                                   JOIN functions ON functions.id = function
                                   JOIN files ON files.id = file ORDER BY 1, 2, 3""")

    uncached = frames(tmp_path / "missing" / "cache")
    assert any(path.endswith("setlocale.c") for _, path, _ in uncached) and not Path("missing").exists()
    assert frames(tmp_path / "cache") == uncached
    copy = max(Path("cache/heaptrack-c").iterdir(), key=os.path.getsize)
    made = copy.stat()
    assert frames(tmp_path / "cache") == uncached and copy.stat().st_mtime_ns == made.st_mtime_ns
    os.truncate(copy, made.st_size // 2)
    assert frames(tmp_path / "cache") == uncached and copy.stat().st_size == made.st_size


def test_a_full_debug_cache_gives_up_only_its_own_stale_copies(tmp_path):
    folder = tmp_path / "heaptrack-c"
    folder.mkdir()
    copies, users = [folder / f"abc{i}-1.debug" for i in range(8)], folder / "mine.debug"
    for path in *copies, users:
        path.touch()
    os.utime(users, (0, 0))
    record("sort", "/etc/passwd", env={"XDG_CACHE_HOME": str(tmp_path)})
    assert set(folder.iterdir()) == {*copies, users}
    os.utime(copies[0], (0, 0))
    record("sort", "/etc/passwd", env={"XDG_CACHE_HOME": str(tmp_path)})
    assert set(folder.iterdir()) > {*copies[1:], users} and not copies[0].exists() and len(os.listdir(folder)) == 9


def test_a_library_whose_program_headers_were_moved_as_patchelf_does():
    Path("moved.c").write_text("#include <stdlib.h>\nvoid *from_library(void) { return malloc(321); }\n")
    Path("user.c").write_text("void *from_library(void);\nint main(void) { return !from_library(); }\n")
    library = build(Path("moved.c").absolute(), "-shared", "-fPIC", output="libmoved.so")
    program = build(Path("user.c").absolute(), library)
    data = bytearray(library.read_bytes())
    start, size, count = struct.unpack_from("<Q14xHH", data, 32)  # e_phoff, e_phentsize, e_phnum
    table = slice(start, start + size * count)
    data += bytes(-len(data) % 8)
    struct.pack_into("<Q", data, 32, len(data))
    data += data[table]
    data[table] = bytes(size * count)
    library.write_bytes(data)
    assert cost_under(record(program), "from_library", "allocated") == 321
