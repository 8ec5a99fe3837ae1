"""The hooks of allocators' entries: nested calls, odd arguments, tight places, and forks during an attach."""
import json
import subprocess
from pathlib import Path

import pytest

import support
from support import build, cost_under, query, record, tool

POOL = "pool_get(size); pool_put(block); pool_array(count, size)"
JEMALLOC = ["-l:libjemalloc_pic.a", "-lm"]
NO_VERDICT = 24


def program(text, *flags, name="program.c"):
    Path(name).write_text(text)
    return build(Path(name).absolute(), *flags)


def check(*arguments, status=0):
    done = tool("check", "-o", "run.db", *arguments, status=status)
    return done.stdout + done.stderr


def test_objects_that_a_pool_frees_inside_another_entry_are_freed():
    check("--allocator", POOL, "--", build("nesting_pool.c"), "nested")
    assert [cost_under("run.db", "frees_inside", cost) for cost in ("allocations", "unfreed")] == [5, 0]


@pytest.mark.unsanitized
def test_a_free_may_recurse_as_deeply_as_it_does_alone():
    check("--allocator", POOL, "--", build("nesting_pool.c"), "list")
    assert [cost_under("run.db", "frees_long_list", cost) for cost in ("allocations", "unfreed")] == [200_000, 0]


def test_a_size_that_may_be_an_int_means_no_verdict_until_its_type_is_given():
    pool = build("nesting_pool.c")
    assert "'int size' or 'long size'" in check("--allocator", POOL, "--", pool, "ints", status=NO_VERDICT)
    recording = record(pool, "ints", flags=["--allocator", "pool_get(int size); pool_array(int count, int size)"])
    assert query(recording, "SELECT problem FROM run") == [(None,)]
    assert [cost_under(recording, "passes_ints", cost) for cost in ("allocations", "allocated")] == [3, 160]


def test_a_long_size_may_exceed_32_bits():
    reserving = program("""
        #include <sys/mman.h>
        __attribute__((noipa)) void *reserve(size_t size) {
            return mmap(0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        }
        int main(void) { return reserve(5000000000) == MAP_FAILED; }""")
    recording = record(reserving, flags=["--allocator", "reserve(long size)"])
    assert cost_under(recording, "main", "allocated") == 5_000_000_000


def test_a_pool_works_on_a_coroutines_stack_of_one_page():
    check("--allocator", POOL, "--", build("nesting_pool.c"), "coroutine")
    assert cost_under("run.db", "on_small_stack", "allocated") == 16


@pytest.mark.parametrize("spec, words", [
    ("a(size),b(block)", "semicolon"), ("a(_, size) b(block)", "semicolon"), ("a() = 8, b(block)", "semicolon"),
    ("f(size); f(block)", "another description"), ("malloc(size)", "recorded anyway"),
    ("put(int block)", "only size and count"), ("get(short size)", "'int' or 'long'"),
])
def test_a_description_that_would_be_misread_is_refused(spec, words):
    assert words in tool("--allocator", spec, "touch", "ran", status=125).stderr
    assert not Path("ran").exists()


@pytest.mark.parametrize("free", ["mi_free", "free"])
def test_blocks_that_the_allocators_callback_frees_are_freed(free):
    check("--", program("""
        #include <mimalloc.h>
        #include <stdlib.h>
        void *queue[100];
        int queued;
        static void drain(bool force, unsigned long long beat, void *data) {
            for (; queued; queue[queued] = 0) FREE(queue[--queued]);
        }
        int main(void) {
            for (; queued < 100; queued++) queue[queued] = mi_malloc(64);
            mi_register_deferred_free(drain, 0);
            for (int i = 0; queued && i < 100000; i++) mi_free(mi_malloc(3000000));
            return queued;
        }""", f"-DFREE={free}", "-lmimalloc"))
    assert cost_under("run.db", "main", "unfreed") == 0


@pytest.mark.parametrize("library", [["-lmimalloc"], JEMALLOC], ids=["mimalloc", "jemalloc"])
def test_blocks_that_the_allocators_callback_allocates_are_followed_or_mean_no_verdict(library):
    callback = build("allocator_callback.c", *library, *(["-DJEMALLOC"] if library == JEMALLOC else []))
    for how in "keep", "copy", "free", "resize":
        assert "No leaks" in check("--", callback, how)
    assert "may be lost" in check("--", callback, "lose", status=NO_VERDICT)
    assert "is not counted anywhere" in check("--", callback, "hoard", status=NO_VERDICT)


@pytest.mark.parametrize("library", [["-ltcmalloc_minimal"], ["-l:libtcmalloc_minimal.a"], JEMALLOC],
                         ids=["shared tcmalloc", "tcmalloc", "jemalloc"])
def test_an_allocators_bad_alloc_is_one_failure_and_leaves_a_verdict(library):
    failing = program("""
        #include <cstdlib>
        #include <new>
        char *volatile block = new char;
        volatile size_t huge = 1UL << 60;
        __attribute__((noipa)) void asks() { block = new char[huge]; }
        int main(int count, char **) {
            if (count > 1) asks();
            try { asks(); } catch (std::bad_alloc &) { exit(0); }
            return 1;
        }""", *library, name="program.cpp")
    for arguments, status in ([], 0), (["uncaught"], 134):
        assert "No leaks" in check("--", failing, *arguments, status=status)
        verdict = json.loads(tool("check", "--format", "json", "run.db", status=None).stdout)
        assert [(each["function"], each["count"]) for each in verdict["failed_allocations"]] == [("asks", 1)]


def test_a_large_block_that_a_wrapper_has_yet_to_return_is_not_missing_from_the_figures():
    assert "No leaks" in check("--", program("""
        #include <pthread.h>
        #include <unistd.h>
        void *__libc_malloc(size_t size), __libc_free(void *block);
        _Atomic int calls, is_stuck;
        void *volatile kept;
        static void *get(size_t size) {
            char *volatile header = __libc_malloc(size + 16);
            while (size == 2000000) is_stuck = 1, pause();
            return header + 16;
        }
        void *(*volatile backend)(size_t) = get;
        __attribute__((noipa)) void *malloc(size_t size) { return calls++, backend(size); }
        __attribute__((noipa)) void free(void *block) { calls++; }
        static void *work(void *unused) { return malloc(2000000); }
        int main(void) {
            kept = malloc(1);
            pthread_create(&(pthread_t){0}, 0, work, 0);
            while (!is_stuck) usleep(1000);
        }""", "-fno-builtin"))


@pytest.mark.parametrize("libraries", [["-lmimalloc"], ["-lc", "-lmimalloc"]], ids=["mimalloc", "beside glibc"])
def test_tls_that_the_loader_allocates_inside_a_hook_is_a_root(libraries):
    host = build("plugin_tls.c", *libraries)
    plugin = build("plugin_tls.c", "-DPLUGIN", "-shared", "-fPIC", output="plugin.so")
    assert "No leaks" in check("--", host, plugin)
    assert "77 B lost" in check("--", host, plugin, "lose", status=23)


def test_a_heap_that_mimalloc_cannot_list_is_a_problem_only_once_it_is_destroyed():
    """A linker drops the function that lists it, as from Apache Arrow."""
    trimmed = program("""
        #include <sys/mman.h>
        char heap[99];
        __attribute__((noipa)) void *_mi_malloc_generic(size_t size) { return heap + 16 + madvise(0, 0, 0); }
        __attribute__((noipa)) void *mi_malloc(size_t size) { heap[0]++; return _mi_malloc_generic(size); }
        __attribute__((noipa)) void mi_free(void *block) { heap[1]++; }
        __attribute__((noipa)) void mi_heap_destroy(void *all) { heap[2]++; }
        int main(int count, char **words) {
            void *block = mi_malloc(9);
            count > 1 ? mi_heap_destroy(heap) : mi_free(block);
        }""")
    assert "No leaks" in check("--", trimmed)
    assert cost_under("run.db", "main", "allocations") == 1
    assert "-u,mi_heap_visit_blocks" in check("--", trimmed, "destroy", status=NO_VERDICT)


@pytest.mark.parametrize("flags", [[], ["-DJEMALLOC", "-Wl,-z,muldefs", *JEMALLOC]], ids=["glibc", "jemalloc"])
def test_a_block_may_be_freed_by_the_header_that_a_wrapper_has_put_before_it(flags):
    recording = record(build("header_malloc.c", "-fno-builtin", *flags), flags=["--clear"])
    assert query(recording, "SELECT problem FROM run") == [(None,)]
    assert [cost_under(recording, "frees_by_header", cost) for cost in ("allocations", "unfreed")] == [2000, 0]
    assert support.report(recording)["totals"]["lost"] == 77


@pytest.mark.parametrize("spec, flags, words", [
    ("get(size)", [], "argument 1 (pool) is a pointer"), ("get(_, _, size)", [], "is an alignment"),
    ("get(_, _, _, _, size)", [], "no argument 5"), ("put(_, _) = 8", [], "returns no address"),
    ("get(_, size); put(_, _, block)", [], "too small for an address"),
    ("get(_, size); put(block)", [], "position of 'block'"),
    ("get(int size)", ["-g0"], "position of 'size'"), ("get(_, _, size)", ["-g0"], "position of 'size'"),
    ("get(_, _, _, size)", ["-g0"], "position of 'size'"),
    ("get(_, size); put(_, block)", [], None), ("get(_, size); put(_, block)", ["-g0"], None),
    ("get(_, size); put(_, block)", ["-g1"], None),
])
def test_an_argument_in_the_wrong_place_means_no_verdict(spec, flags, words):
    pool = program("""
        #include <stddef.h>
        char room[9999];
        size_t used;
        __attribute__((noipa)) void *get(char *pool, double weight, size_t size, size_t align, long flags) {
            return pool + 64 + (used += size) - size;
        }
        __attribute__((noipa)) void put(char *pool, void *object, int flags) { used += flags; }
        int main(void) {
            void *objects[9];
            for (int i = 0; i < 9; i++) objects[i] = get(room, 1, 24, 64, 0);
            for (int i = 0; i < 9; i++) put(room, objects[i], 1);
        }""", "-fno-PIE", "-no-pie", *flags)
    assert (words or "No leaks") in check("--allocator", spec, "--", pool, status=NO_VERDICT if words else 0)


@pytest.mark.parametrize("library", ["-ltcmalloc_minimal_debug", "-l:libtcmalloc_minimal_debug.a"])
def test_clearing_spares_the_guard_behind_an_aligned_block(library):
    check("--", program("""
        #include <cstdlib>
        #include <malloc.h>
        #include <new>
        int main() {
            void *block;
            free(aligned_alloc(64, 128));
            free(memalign(256, 10));
            free(valloc(10));
            free(posix_memalign(&block, 64, 100) ? nullptr : block);
            operator delete(operator new(128, std::align_val_t(64)), std::align_val_t(64));
        }""", library, name="program.cpp"))


@pytest.mark.parametrize("library", [JEMALLOC, ["-ljemalloc"]], ids=["static", "shared"])
def test_emptying_an_arena_means_no_verdict(library):
    arenas = program("""
        #include <jemalloc/jemalloc.h>
        #include <stdio.h>
        void *volatile kept;
        int main(int count, char **words) {
            unsigned arena;
            size_t mib[3], length = 3;
            char name[40];
            mallctl("arenas.create", &arena, &(size_t){sizeof arena}, 0, 0);
            kept = mallocx(100, MALLOCX_ARENA(arena) | MALLOCX_TCACHE_NONE);
            sprintf(name, "arena.%u.%s", arena, words[1]);
            return count == 2 ? mallctl(name, 0, 0, 0, 0)
                              : mallctlnametomib(name, mib, &length) || mallctlbymib(mib, length, 0, 0, 0, 0);
        }""", *library)
    check("--", arenas, "purge")
    for arguments in (["destroy"], ["reset"], ["destroy", "by number"]):
        assert "arena.N.destroy" in check("--", arenas, *arguments, status=NO_VERDICT)


@pytest.mark.unsanitized
def test_a_huge_block_is_scanned_where_it_was_touched():
    check("--", program("""
        #include <stdlib.h>
        void **volatile huge;
        int main(void) {
            huge = malloc(1ul << 45);
            huge[1ul << 41] = malloc(100);
            huge[(1ul << 42) - 1] = malloc(100);
        }""", "-ljemalloc"))
    assert cost_under("run.db", "main", "unfreed") == (1 << 45) + 200


def test_libcs_own_malloc_is_seen_under_a_filter_that_forbids_mprotect():
    recording = record(program("""
        #include <dlfcn.h>
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        __attribute__((noipa)) void *by_handle(void *(*allocate)(size_t)) { return allocate(777); }
        int main(void) {
            struct sock_filter code[] = {
                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 1),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}) ||
                   !by_handle(dlsym(dlopen("libc.so.6", RTLD_NOW), "malloc"));
        }"""))
    assert query(recording, "SELECT problem FROM run") == [(None,)]
    assert cost_under(recording, "by_handle", "allocated") == 777


@pytest.mark.unsanitized
def test_a_child_that_is_forked_during_an_attach_is_recorded_whole_or_not_at_all():
    forking = program("""
        #include <pthread.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        static void *forks(void *unused) {
            for (;; wait(0))
                if (fork() == 0) { free(malloc(100)); _exit(7); }
        }
        int main(void) {
            pthread_create(&(pthread_t){0}, 0, forks, 0);
            puts("ready");
            fflush(stdout);
            for (alarm(120);;) usleep(1000);
        }""", *JEMALLOC)
    with subprocess.Popen([forking], stdout=subprocess.PIPE) as parent:
        try:
            assert parent.stdout.readline() == b"ready\n"
            rounds = []

            def attach():
                tool("-q", "-o", "run.db", "-p", str(parent.pid), "--duration", "30ms")
                assert query("run.db", "SELECT problem FROM run") == [(None,)]
                children = query("run.db", "SELECT allocations FROM processes WHERE status = 7")
                assert query("run.db", "SELECT pid FROM processes WHERE parent IS NULL") == [(parent.pid,)]
                assert set(children) <= {(1,)}
                rounds.append(len(children))
                return len(rounds) >= 8 and any(rounds)
            support.wait_until(attach)
        finally:
            parent.kill()
