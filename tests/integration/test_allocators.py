"""Allocators that are linked in, or the program's own: what is seen, and what is said of the rest."""
import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import support
from support import build, cost_under, query, record, run, tool

CASES = support.ROOT / "tests" / "cases"
JEMALLOC = ["-l:libjemalloc_pic.a", "-lm"]
POOL = ("pool_get(_, size); pool_put(_, block); pool_grow(_, block, _, size);"
        "pool_array(_, count, size); nodes::Source::take(_, _) = 48")
NO_VERDICT = 24


def problem(recording):
    return query(recording, "SELECT problem FROM run")[0][0]


def test_ctypes_frees_and_leaks_through_the_handle_of_libc():
    recording = record(sys.executable, "-c", """if 1:
        import ctypes
        libc = ctypes.CDLL("libc.so.6")
        libc.malloc.restype = libc.strdup.restype = ctypes.c_void_p
        libc.free(ctypes.c_void_p(libc.strdup(b"x" * 999_999)))
        libc.malloc(100_000_000)""")
    assert problem(recording) is None
    assert 100_000_000 <= support.report(recording)["totals"]["unfreed"] < 101_000_000


def test_a_stripped_allocator_means_no_verdict_until_its_debug_file_is_there():
    program = build(CASES / "static_jemalloc.c", *JEMALLOC)
    run("objcopy", "--only-keep-debug", program, "elsewhere.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=elsewhere.debug", program)
    recording = record(program)
    assert problem(recording) is None and cost_under(recording, "loses", "lost") == 2000

    Path("elsewhere.debug").unlink()
    done = tool("check", "-o", "run.db", "--", program, status=NO_VERDICT)
    assert "has jemalloc linked in, but no symbols" in done.stdout + done.stderr


def test_an_allocator_that_is_inlined_into_the_program_means_no_verdict():
    Path("inlined.c").write_text("""
        #include <sys/mman.h>
        const char *je_malloc_conf;
        __attribute__((noipa)) void *je_malloc_default(size_t size) {
            return madvise(0, 0, 0) ? 0 : mmap(0, size, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        }
        void *je_malloc(size_t size) { return size ? je_malloc_default(size) : 0; }
        int main(int count, char **words) { return !je_malloc(count); }""")
    assert "has jemalloc inlined into main" in problem(record(build(Path("inlined.c").absolute())))


def test_the_mimalloc_that_cpython_bundles_is_a_problem_only_once_it_is_used():
    Path("bundle.c").write_text("""
        #include <sys/mman.h>
        #define KEEP __attribute__((noipa))
        KEEP void *_mi_malloc_generic(size_t size) {
            return madvise(0, 0, 0) ? 0 : mmap(0, size, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        }
        KEEP void *_mi_heap_malloc_zero(size_t size) { return _mi_malloc_generic(size); }
        KEEP void *PyObject_Malloc(size_t size) { return _mi_heap_malloc_zero(size); }
        int main(int count, char **words) { return count > 1 && !PyObject_Malloc(32 << 20); }""")
    program = build(Path("bundle.c").absolute())
    assert problem(record(program)) is None
    assert "has mimalloc inlined into PyObject_Malloc" in problem(record(program, "use"))


def test_the_heap_of_a_linked_in_allocator_is_not_the_programs_mapping():
    recording = record(build(CASES / "static_jemalloc.c", *JEMALLOC), flags=["--mmap"])
    assert not any(support.folded(recording, "mapped").values())


def test_code_that_may_not_be_changed_is_reported_and_a_shared_allocator_needs_no_change():
    deny = build("deny_write_execute.c")
    linked_in = build(CASES / "static_jemalloc.c", *JEMALLOC)
    done = run(deny, support.TOOL, "check", "-o", "run.db", "--", linked_in, status=NO_VERDICT)
    assert "may not change its code" in done.stdout + done.stderr

    for case, flags, function, lost in [("mimalloc_own_names.c", ["-lmimalloc"], "loses_by_own_name", 5000),
                                        ("dlsym_libc_handle.c", [], "loses", 3000)]:
        run(deny, support.TOOL, "-q", "-o", "run.db", "--clear", build(CASES / case, *flags))
        assert problem("run.db") is None and cost_under("run.db", function, "lost") == lost


def test_plugins_come_and_go_under_a_linked_in_allocator_that_could_not_be_hooked():
    source = CASES / "plugin_with_allocator.c"
    plugin = build(source, "-DPLUGIN", "-shared", "-fPIC", output="plugin.so")
    program = build(source, "-Wl,-u,malloc", *JEMALLOC)
    run(build("deny_write_execute.c"), support.TOOL, "-q", "-o", "run.db", program, plugin)
    assert "may not change its code" in problem("run.db")
    recording = record(program, plugin)
    assert problem(recording) is None and cost_under(recording, "in_plugin", "allocations") == 600


def test_a_pool_that_is_named_is_recorded_and_behaves_as_it_does_alone():
    recording = record(build("own_pool.cpp", "-fno-ipa-cp", "-fno-ipa-sra"),
                       flags=["--allocator", POOL, "--clear"])
    assert problem(recording) is None
    figures = {function: [cost_under(recording, function, cost)
                          for cost in ("allocations", "allocated", "unfreed", "lost")]
               for function in ("keeps_registers", "grows", "passes_many", "deeper_than_the_throw")}
    assert figures == {"keeps_registers": [100, 1650, 0, 0], "grows": [2, 210, 200, 0],
                       "passes_many": [1, 77, 0, 0], "deeper_than_the_throw": [1, 48, 48, 48]}


@pytest.mark.parametrize("attributes, words", [
    ("", "has get inlined into its callers"),
    ("__attribute__((noinline))", "copied an entry of program as get.constprop"),
    ("__attribute__((noipa))", None),
])
def test_calls_that_the_compiler_has_moved_out_of_a_named_entry_are_reported(attributes, words):
    Path("program.c").write_text(f"""
        char room[999], *next = room;
        {attributes} static void *get(int step, unsigned long size) {{ return next += size * step; }}
        void *(*volatile pointer)(int, unsigned long) = get;
        int main(int count, char **words) {{
            for (int i = 0; i < count * 9; i++) get(1, count);
            return !pointer(2, 5);
        }}""")
    found = problem(record(build(Path("program.c").absolute(), "-O3"), flags=["--allocator", "get(_, size)"]))
    assert words in found if words else found is None


def test_a_name_that_no_module_has_means_no_verdict():
    done = tool("check", "-o", "run.db", "--allocator", "pool_gte(_, size)", "--", build("own_pool.cpp"),
                status=NO_VERDICT)
    assert "no module has a function pool_gte" in done.stdout + done.stderr


@pytest.mark.parametrize("spec, words", [
    ("", "give a function and its arguments"), ("pool_get", "give a function and its arguments"),
    ("get(bytes)", "'bytes' is not one of"), ("get(size, size)", "'size' twice"),
    ("get(_)", "say which argument"), ("get(count, block)", "say which argument"),
    ("get(_,_,_,_,_,_,size)", "first 6 arguments"), ("get(size) = 4", "no size argument"),
    ("get() = -1", "number of bytes"),
])
def test_a_wrong_description_is_refused_before_the_program_runs(spec, words):
    assert words in tool("--allocator", spec, "touch", "ran", status=125).stderr
    assert not Path("ran").exists()


def test_the_memory_of_an_unknown_allocator_is_unaccounted_for_until_it_is_named():
    program = build("mapping_allocator.c")
    done = tool("-o", "run.db", program, "mmap")
    assert re.search(r"unaccounted +4\d\.\d MB .*--mmap", done.stderr)
    assert 40_000_000 <= support.report("run.db")["unaccounted"] < 41_000_000
    assert "Unaccounted: mapping_allocator held 4" in tool("report", "run.db").stdout
    last_line = tool("check", "run.db").stdout.splitlines()[-1]
    assert "No leaks" in last_line and "unaccounted for: record with --mmap" in last_line
    assert "--allocator" in tool("--mmap", "-o", "run.db", program, "mmap").stderr

    named = support.report(record(program, "mmap", flags=["--allocator", "take(size)"]))
    assert (named["unaccounted"], named["totals"]["lost"]) == (0, 40_000_000)
    assert ", allocated from a pool" in tool("check", "run.db", status=23).stdout


@pytest.mark.parametrize("source, flags, unaccounted", [
    ("syscall", [], True), ("malloc", [], False), ("malloc", JEMALLOC, False), ("untouched", [], False),
])
def test_only_resident_memory_outside_every_heap_is_unaccounted_for(source, flags, unaccounted):
    recording = record(build("mapping_allocator.c", *flags), source)
    assert bool(support.report(recording)["unaccounted"]) == unaccounted


def test_freeing_many_blocks_that_were_never_seen_means_no_verdict():
    Path("program.c").write_text("""
        #include <stddef.h>
        static char room[1 << 20], *next = room;
        __attribute__((noipa)) void *hidden_entry(size_t size) { return (next += size + 16) - size; }
        __attribute__((noipa)) void *malloc(size_t size) { return hidden_entry(size); }
        __attribute__((noipa)) void *calloc(size_t count, size_t size) { return hidden_entry(count * size); }
        __attribute__((noipa)) void free(void *block) { if (block) *(volatile char *)block = 0; }
        int main(void) { for (int i = 0; i < 2000; i++) free(hidden_entry(16)); }""")
    done = tool("check", "-o", "run.db", "--", build(Path("program.c").absolute()), status=NO_VERDICT)
    assert "freed many blocks" in done.stdout + done.stderr


def test_blocks_that_glibc_holds_and_that_were_never_seen_mean_no_verdict():
    program = build("unseen_malloc.c", "-fPIE", "-pie")
    symbols = run("nm", "-D", run("gcc", "-print-file-name=libc.so.6").stdout.strip()).stdout
    malloc, puts = (int(re.search(rf"(\w+) \w {name}@@", symbols)[1], 16) for name in ("malloc", "puts"))
    for arguments in ["20"], ["2000"], ["500000"], ["20", "thread"], ["2000", "thread"]:
        assert "No leaks" in tool("check", "-o", "run.db", "--", program, "0", *arguments).stdout
        done = tool("check", "-o", "run.db", "--", program, str(malloc - puts), *arguments, status=NO_VERDICT)
        assert re.search(r"glibc's malloc holds 1\.\d+ MB", done.stdout + done.stderr)
        assert "glibc's malloc holds" in problem("run.db")


def test_a_namespace_of_dlmopen_means_no_verdict_but_an_auditors_does_not():
    Path("spaces.c").write_text("""
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <string.h>
        unsigned la_version(unsigned version) { return version; }
        int main(int count, char **words) {
            void *library = dlmopen(strcmp(words[1], "new") ? LM_ID_BASE : LM_ID_NEWLM, words[2], RTLD_NOW);
            return library && dlclose(library);
        }""")
    program = build(Path("spaces.c").absolute())
    auditor = build(Path("spaces.c").absolute(), "-shared", "-fPIC", output="auditor.so")
    done = tool("check", "-o", "run.db", "--", program, "new", "libm.so.6", status=NO_VERDICT)
    assert "dlmopen" in done.stdout + done.stderr
    assert problem(record(program, "new", "libabsent.so")) is None
    assert problem(record("env", f"LD_AUDIT={auditor}", program, "base", "libm.so.6")) is None


@contextlib.contextmanager
def churning(*command):
    """The program must come through unharmed, and `free` must still be the pointer that it stored."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as program:
        try:
            assert program.stdout.readline() == b"ready\n"
            yield program.pid
            program.terminate()
            assert program.wait(support.LIMIT_S) == 0
        finally:
            program.kill()


def code_of(pid, names):
    """The bytes of the executable mappings of some modules."""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        code = []
        for fields in map(str.split, Path(f"/proc/{pid}/maps").read_text().splitlines()):
            if "x" in fields[1] and Path(fields[-1]).name.startswith(names):
                start, end = (int(address, 16) for address in fields[0].split("-"))
                memory.seek(start)
                code.append(memory.read(end - start))
        return code


@pytest.mark.parametrize("flags", [JEMALLOC, ["-l:libtcmalloc_minimal.a", "-lstdc++", "-lm"], ["-lmimalloc"], [],
                                   ["-fno-PIE", "-no-pie", *JEMALLOC]],
                         ids=["jemalloc", "tcmalloc", "mimalloc", "glibc", "fixed"])
@pytest.mark.unsanitized
def test_attaching_again_and_again_sees_every_free_and_restores_the_code(flags):
    names = ("churning_threads", "libc.so.6", "libmimalloc.so")
    with churning(build("churning_threads.c", *flags)) as pid:
        before = code_of(pid, names)
        allocations = 0
        for _ in range(5):
            tool("-q", "-o", "run.db", "-p", str(pid), "--duration", "50ms")
            totals = support.report("run.db")["totals"]
            assert problem("run.db") is None and totals["unfreed"] <= 4 * 65 * 40016
            allocations += totals["allocations"]
            support.wait_until(lambda: code_of(pid, names) == before)
        assert allocations


@pytest.mark.unsanitized
def test_attaching_harms_neither_threads_inside_an_entry_nor_plugins_that_come_and_go():
    plugin = build(CASES / "plugin_with_allocator.c", "-DPLUGIN", "-shared", "-fPIC", output="plugin.so")
    with churning(build("inside_entry.c"), plugin) as pid:
        objects = 0
        for _ in range(5):
            tool("-q", "-o", "run.db", "-p", str(pid), "--duration", "20ms", "--allocator", "take(_, size)")
            objects += cost_under("run.db", "spin", "allocations")
        assert objects


def test_the_code_is_restored_when_the_recorder_is_killed():
    names = ("churning_threads", "libc.so.6")
    with churning(build("churning_threads.c", *JEMALLOC)) as pid:
        before = code_of(pid, names)
        with subprocess.Popen([support.TOOL, "-q", "-o", "run.db", "-p", str(pid)]) as recorder:
            try:
                support.wait_until(lambda: all(map(bytes.__ne__, code_of(pid, names), before)))
            finally:
                recorder.send_signal(signal.SIGKILL)
        support.wait_until(lambda: code_of(pid, names) == before)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_code_is_restored_in_the_children_that_were_forked_meanwhile(ending):
    Path("forking.c").write_text("""
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        static void *churn(void) { for (alarm(120);; usleep(100)) { void *volatile p = malloc(9); free(p); } }
        static void serve(void) { dprintf(1, "%d\\n", getpid()); churn(); }
        int main(void) {
            dprintf(1, "ready\\n");
            for (char byte; read(0, &byte, 1) == 1;) {
                if (fork() == 0) serve();
                if (fork() == 0) { if (fork() == 0) serve(); _exit(0); }
            }
        }""")
    names = ("forking", "libc.so.6")
    program = build(Path("forking.c").absolute(), "-fno-PIE", "-no-pie", *JEMALLOC)
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                          start_new_session=True) as parent:
        try:
            assert parent.stdout.readline() == b"ready\n"
            before = code_of(parent.pid, names)
            with subprocess.Popen([support.TOOL, "-q", "-o", "run.db", "-p", str(parent.pid)]) as recorder:
                try:
                    support.wait_until(lambda: all(map(bytes.__ne__, code_of(parent.pid, names), before)))
                    parent.stdin.write(b"x")
                    children = [int(parent.stdout.readline()) for _ in range(2)]
                    assert all(code_of(child, names) != before for child in children)
                finally:
                    recorder.send_signal(ending)
            support.wait_until(lambda: all(code_of(pid, names) == before for pid in [parent.pid, *children]))
        finally:
            os.killpg(parent.pid, signal.SIGKILL)


@pytest.mark.unsanitized
def test_attaching_where_code_may_not_be_made_records_by_name_and_says_so():
    with churning(build("deny_write_execute.c"), build("churning_threads.c")) as pid:
        def attach():
            tool("-q", "-o", "run.db", "-p", str(pid), "--duration", "50ms")
            return support.report("run.db")["totals"]["allocations"]
        support.wait_until(attach)
        assert "may not change its code" in problem("run.db")
