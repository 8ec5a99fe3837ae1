"""Which functions are taken for an allocator's entries, and which memory for its heap."""
import re
from pathlib import Path

import pytest

import support
from support import build, cost_under, query, record, run, tool

JEMALLOC = ["-l:libjemalloc_pic.a", "-lm"]
NO_VERDICT = 24
LOSER = """
    #include <stddef.h>
    void *ALLOCATE(size_t);
    __attribute__((noipa)) void loses(void) { for (int i = 0; i < 100; i++) *(volatile char *)ALLOCATE(10000) = 1; }
    int ENTRY(void) { loses(); return 0; }"""


def build_text(name, text, *flags, output=None):
    Path(name).write_text(text)
    return build(Path(name).absolute(), *flags, output=output)


def problem(recording):
    return query(recording, "SELECT problem FROM run")[0][0]


def lost(program, *arguments):
    recording = record(program, *arguments, flags=["--clear"])
    assert problem(recording) is None
    return support.report(recording)["totals"]["lost"]


def reason_for_no_verdict(program):
    done = tool("check", "-o", "run.db", "--", program, status=NO_VERDICT)
    return done.stdout + done.stderr


def jemalloc_with(prefix):
    """Returns the flags that link a jemalloc whose public names have the prefix."""
    archive = run("gcc", "-print-file-name=libjemalloc_pic.a").stdout.strip()
    names = set(re.findall(r" [TWVBD] (?!je_|_Z|DW)(\w+)$", run("nm", archive).stdout, re.MULTILINE))
    Path("names").write_text("".join(f"{name} {prefix}{name}\n" for name in names))
    run("objcopy", "--redefine-syms=names", archive, "renamed.a")
    return ["renamed.a", "-lm"]


def with_library(name, *flags):
    """Returns a program that only calls a library, which has the loser in it."""
    library = build_text("loser.c", LOSER, "-DENTRY=work", "-shared", "-fPIC", *flags, output=name)
    return build_text("user.c", "int work(void); int main(void) { return work(); }", library)


@pytest.mark.parametrize("heap", ["ARRAY", "MAPPED_EARLY", "MAPPED_ON_DEMAND"])
@pytest.mark.parametrize("flags", [[], ["-s"]], ids=["symbols", "stripped"])
def test_a_malloc_of_the_programs_own_shares_its_memory_and_functions_with_the_program(heap, flags):
    assert lost(build("own_heap.c", f"-D{heap}", *flags)) == 1000


@pytest.mark.parametrize("prefix", ["je_arrow_", "vendored_"])
def test_jemalloc_is_found_under_any_prefix(prefix):
    program = build_text("loser.c", LOSER, f"-DALLOCATE={prefix}malloc", "-DENTRY=main", *jemalloc_with(prefix))
    assert lost(program) == 1_000_000


def test_an_allocator_whose_local_symbols_are_gone_means_no_verdict():
    program = with_library("libwork.so", "-DALLOCATE=je_malloc", *jemalloc_with("je_"), "-Wl,--exclude-libs,ALL")
    assert lost(program) == 1_000_000
    run("strip", "-x", "libwork.so")
    assert "has jemalloc linked in, but no symbols" in reason_for_no_verdict(program)


def test_an_allocator_whose_slow_path_is_inlined_too_means_no_verdict():
    assert "no function of it that allocates" in reason_for_no_verdict(build_text("inlined.c", """
        #include <sys/mman.h>
        void *_mi_heap_empty, *_mi_heap_main;
        __attribute__((noipa)) void mi_free(void *block) { madvise(block, 4096, MADV_DONTNEED); }
        int main(void) { return !mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }"""))


def test_configuring_or_wrapping_a_shared_jemalloc_is_not_having_one_linked_in():
    assert lost(build_text("wrapper.c", LOSER + """
        #include <sys/mman.h>
        const char *malloc_conf = "narenas:1";
        int my_mallctl(void) { return madvise(0, 0, 0); }""", "-DENTRY=main",
                           "-DALLOCATE=malloc", "-ljemalloc")) == 1_000_000


def test_a_library_that_only_has_the_name_of_an_allocators_is_not_taken_for_one():
    program = with_library("libjemalloc_user.so", "-DALLOCATE=je_malloc", *jemalloc_with("je_"), "-Wl,-Bsymbolic")
    assert lost(program) == 1_000_000


@pytest.mark.parametrize("flags", [["-Wl,-u,malloc", *JEMALLOC], ["-DOWN_MALLOC"], []],
                         ids=["jemalloc", "own", "glibc"])
def test_the_programs_operator_new_counts_as_the_mallocs_that_it_makes(flags):
    recording = record(build("counting_new.cpp", *flags), flags=["--clear"])
    assert problem(recording) is None
    assert cost_under(recording, "frees_all", "allocations") == 20
    assert support.report(recording)["totals"]["lost"] == 1016


def test_the_operator_new_of_a_linked_in_allocator_is_an_entry():
    assert lost(build_text("loser.cpp", """
        __attribute__((noipa)) void loses() { char *volatile kept = new char[10]; delete[] kept; kept = new char[777]; }
        int main() { loses(); }""", *JEMALLOC)) == 777


def test_a_librarys_operator_new_may_call_its_malloc_through_the_linkage_table():
    Path("exports").write_text("{ global: malloc; free; _Z4workv; local: *; };")
    for flags in [], ["-fno-plt"]:
        library = build("counting_new.cpp", "-DOWN_MALLOC", "-Dmain=work", "-shared", "-fPIC", *flags,
                        "-Wl,--version-script=exports", output="libcounting.so")
        program = build_text("user.cpp", "int work(); int main() { work(); }", library)
        assert lost(program) == 1016


def test_a_call_through_a_pointer_is_not_taken_for_a_jump_table():
    program = build("entry_shapes.c")
    recording = record(program, flags=["--allocator", "with_tail_call(size)"])
    assert problem(recording) is None and cost_under(recording, "main", "allocated") == 8
    assert "a jump table may lead" in problem(record(program, flags=["--allocator", "with_table(size)"]))


@pytest.mark.parametrize("attribute, words", [("", "seems to have get inlined"), ("noipa", None)])
def test_inlining_is_noticed_without_debug_information(attribute, words):
    program = build_text("pool.c", f"""
        char room[999], *next, *end;
        __attribute__((noipa)) void refill(void) {{ end = (next = room) + sizeof room; }}
        __attribute__(({attribute})) void *get(unsigned long size) {{
            if (end - next < size) refill();
            return (next += size) - size;
        }}
        int main(int count, char **words) {{ refill(); return !get(count); }}""", "-g0", "-O3")
    found = problem(record(program, flags=["--allocator", "get(size)"]))
    assert words in found if words else found is None


@pytest.mark.parametrize("flags, place", [
    (["-fPIE", "-pie"], "roomy"), (["-fPIE", "-pie"], "crowded"), (["-fPIE", "-pie"], "arena"),
    (["-fno-PIE", "-no-pie"], "roomy"),
], ids=["pie", "crowded", "arena", "fixed"])
def test_a_breakpoint_inside_a_patch_does_no_harm(flags, place):
    program = build("entry_shapes.c", *flags)
    recording = record(program, place, flags=["--allocator", "with_prologue(size); with_frame(size)"])
    assert problem(recording) is None and cost_under(recording, "main", "allocations") == 9


def test_a_patch_that_a_breakpoint_would_derail_is_left_out():
    flags = ["--allocator", "with_pushes(size)"]
    recording = record(build("entry_shapes.c", "-fPIE", "-pie"), "pushes", flags=flags)
    assert problem(recording) is None and cost_under(recording, "main", "allocations") == 4
    fixed = build("entry_shapes.c", "-fno-PIE", "-no-pie")
    assert "a debugger's breakpoint in its patch" in problem(record(fixed, flags=flags))
