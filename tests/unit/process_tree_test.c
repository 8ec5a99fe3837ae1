/* The process tree, on made-up requests. What it writes is read back from a real recording. */
#include "profile/open/open.h"
#include "recorder/processes/tree.h"

#include <glib/gstdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIRST_PID = 1 << 23, /* above every real one */
    SEEDS = 30,
    STEPS = 60,
};

typedef struct {
    char *folder, *path;
    HtRunContext run;
    HtPoller *poller;
    HtProcessTree *tree;
} Rig;

static void begin(Rig *rig)
{
    *rig = (Rig){.folder = g_dir_make_tmp(NULL, NULL), .poller = ht_poller_new()};
    rig->path = g_build_filename(rig->folder, "run.db", NULL);
    HtRunContext *run = &rig->run;
    run->options = HT_OPTION_CHILDREN;
    run->clock.start = g_get_monotonic_time() - 1;
    run->writer = ht_writer_create(rig->path, &(HtRunRow){"test", .source = "launch"}, NULL);
    run->symbols = ht_symbol_worker_new(NULL);
    run->modules = ht_module_registry_new(run->writer, run->symbols, NULL);
    run->suite = ht_suite_new(run->writer);
    run->pending_forks = ht_pending_forks_new();
    rig->tree = ht_process_tree_new(run, rig->poller, STDIN_FILENO, FIRST_PID);
}

static HtRecording *finish(Rig *rig)
{
    ht_process_tree_leave(rig->tree);
    ht_process_tree_free(rig->tree);
    ht_poller_free(rig->poller);
    ht_symbol_worker_free(rig->run.symbols);
    g_assert_true(ht_writer_finish(rig->run.writer, NULL, NULL));
    ht_module_registry_free(rig->run.modules);
    ht_suite_free(rig->run.suite);
    ht_writer_free(rig->run.writer);
    g_hash_table_unref(rig->run.pending_forks);
    HtRecording *recording = ht_recording_open(rig->path, NULL, NULL);
    g_assert_nonnull(recording);
    g_remove(rig->path);
    g_rmdir(rig->folder);
    g_free(rig->path);
    g_free(rig->folder);
    return recording;
}

/* Returns the image in the reply. An exec's sender then says whether it has `failed`. */
static uint32_t send_request(Rig *rig, int pid, HtRequest request, bool failed)
{
    int ends[2];
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
    request.own_pid = pid;
    HtReceived received = {request, ends[0], pid, 0, {-1, -1, -1, -1}, "/a\0a", sizeof "/a\0a"};
    ht_process_tree_handle_request(rig->tree, &received);
    if (received.connection >= 0)
        close(received.connection);
    HtReply reply = {0};
    recv(ends[1], &reply, sizeof reply, MSG_DONTWAIT);
    if (failed)
        g_assert_cmpint(send(ends[1], "", 1, 0), ==, 1);
    close(ends[1]);
    ht_poller_dispatch(rig->poller);
    return reply.image;
}

/* What the recording must say of an image. */
typedef struct {
    int pid;
    uint32_t parent;
    HtStartKind began;
    HtEndKind ended;
    int status;
    bool recorded;
} Expected;

static void add_image(Rig *rig, GArray *images, int pid, uint32_t parent, HtStartKind began,
                      bool recorded)
{
    HtRequest join = {.kind = HT_REQUEST_JOIN, .image = began == HT_START_FORK ? parent : 0};
    if (recorded)
        g_assert_cmpuint(send_request(rig, pid, join, false), ==, images->len + 1);
    g_array_append_vals(images, &(Expected){pid, parent, began, HT_END_RUNNING, -1, recorded}, 1);
}

static void take_step(Rig *rig, GArray *images, GRand *random, int new_pid)
{
    uint32_t id = (uint32_t)g_rand_int_range(random, 1, (int)images->len + 1);
    Expected *image = &g_array_index(images, Expected, id - 1);
    if (image->ended != HT_END_RUNNING)
        return;
    bool recordable = g_rand_int_range(random, 0, 4), killed = g_rand_boolean(random);
    HtRequest request = {.image = id,
                         .unrecordable = recordable ? HT_RECORDABLE : HT_UNRECORDABLE_STATIC,
                         .spawned = {new_pid, (uint64_t)g_get_monotonic_time()}};
    switch (image->recorded ? g_rand_int_range(random, 0, 5) : 4) {
    case 0:
        add_image(rig, images, new_pid, id, HT_START_FORK, true);
        break;
    case 1:
        request.kind = HT_REQUEST_SPAWNED;
        send_request(rig, image->pid, request, false);
        add_image(rig, images, new_pid, id, HT_START_SPAWN, recordable);
        break;
    case 2:
        request.kind = HT_REQUEST_EXEC;
        send_request(rig, image->pid, request, false);
        image->ended = HT_END_EXEC;
        add_image(rig, images, image->pid, id, HT_START_EXEC, recordable);
        break;
    case 3:
        request.kind = HT_REQUEST_EXEC;
        send_request(rig, image->pid, request, true);
        break;
    default:
        image->ended = killed ? HT_END_SIGNAL : HT_END_EXIT;
        image->status = g_rand_int_range(random, 1, 16);
        ht_process_tree_on_reaped(rig->tree, image->pid,
                                  killed ? image->status : W_EXITCODE(image->status, 0));
        g_assert_false(ht_process_tree_is_alive(rig->tree, image->pid));
    }
}

static void test_random_trees(void)
{
    size_t total = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) images = g_array_new(false, false, sizeof(Expected));
        Rig rig;
        begin(&rig);
        add_image(&rig, images, FIRST_PID, 0, HT_START_LAUNCH, true);
        for (int step = 1; step <= STEPS; step++)
            take_step(&rig, images, random, FIRST_PID + step);

        g_autoptr(HtRecording) recording = finish(&rig);
        g_assert_cmpuint(recording->process_count, ==, images->len);
        for (uint32_t id = 1; id <= images->len; id++) {
            const Expected *image = &g_array_index(images, Expected, id - 1);
            const HtProcess *process = &recording->processes[id];
            g_assert_cmpint(process->pid, ==, image->pid);
            g_assert_cmpuint(process->parent, ==, image->parent);
            g_assert_cmpint(process->began, ==, image->began);
            g_assert_cmpint(process->ended, ==, image->ended);
            g_assert_cmpint(process->status, ==, image->status);
            g_assert_cmpint(!process->not_recorded, ==, image->recorded);
        }
        total += images->len;
    }
    g_assert_cmpuint(total, >, 4 * SEEDS);
}

static void test_program_that_never_joins(void)
{
    Rig rig;
    begin(&rig);
    uint32_t first = send_request(&rig, FIRST_PID, (HtRequest){.kind = HT_REQUEST_JOIN}, false);
    send_request(&rig, FIRST_PID, (HtRequest){.kind = HT_REQUEST_EXEC, .image = first}, false);
    ht_process_tree_on_reaped(rig.tree, FIRST_PID, 0);
    g_autoptr(HtRecording) recording = finish(&rig);
    g_assert_cmpuint(recording->process_count, ==, 2);
    g_assert_cmpstr(recording->processes[2].executable, ==, "/a");
    g_assert_cmpstr(recording->processes[2].not_recorded, ==, "it never reached the recorder");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/process-tree/random-trees", test_random_trees);
    g_test_add_func("/process-tree/never-joins", test_program_that_never_joins);
    return g_test_run();
}
