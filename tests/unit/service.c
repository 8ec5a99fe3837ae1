#include "service.h"

enum {
    CACHE_SLOTS = 3000,
    CHILD_STACKS = 10,
    SPIKE = 1000 * 1000 * 1000,
};

typedef struct {
    uint32_t process, thread;
} Owner;

struct Service {
    ServicePlan plan;
    HtWriter *writer;
    GRand *random;
    uint64_t step, time;
    Owner main;
    uint32_t leak_stack, spike_stack, *stacks;
    GHashTable *origins; /* the main process's, by thread and stack */
    HtBlock cache[CACHE_SLOTS];
};

static uint32_t pick(Service *service, uint32_t count)
{
    return (uint32_t)g_rand_int_range(service->random, 0, (int)count);
}

static uint32_t add_stack(HtWriter *writer, const char *name)
{
    uint32_t location = ht_writer_add_location(writer, 1, 0, "malloc");
    ht_writer_set_frames(writer, location, 1, &(HtFrameText){name, .named = true}, 1);
    return ht_writer_intern_stack(writer, 0, location);
}

Service *service_new(const char *path, const ServicePlan *plan)
{
    g_autoptr(GError) error = NULL;
    HtRunRow run = {"service", .source = "launch", .cpu = plan->cpu_samples,
                    .sample_interval = plan->sample_interval, .max_file_size = plan->cap};
    HtWriter *writer = ht_writer_create(path, &run, &error);
    g_assert_no_error(error);
    Service *service = g_new0(Service, 1);
    service->plan = *plan;
    service->writer = writer;
    service->random = g_rand_new_with_seed(plan->seed);
    service->origins = g_hash_table_new(NULL, NULL);
    ht_writer_add_module(writer, "/bin/service", NULL);
    service->main.process = ht_writer_add_process(
        writer, &(HtProcessStart){100, 0, HT_START_LAUNCH, "/bin/service", "service"});
    service->main.thread = ht_writer_add_thread(writer, service->main.process, 100, "main");
    service->leak_stack = add_stack(writer, "slow_leak");
    service->spike_stack = add_stack(writer, "spike");
    service->stacks = g_new(uint32_t, plan->stacks);
    for (uint32_t i = 0; i < plan->stacks; i++) {
        g_autofree char *name = g_strdup_printf("handle_%u", i % 20);
        service->stacks[i] = add_stack(writer, name);
    }
    return service;
}

void service_free(Service *service)
{
    ht_writer_free(service->writer);
    g_rand_free(service->random);
    g_hash_table_unref(service->origins);
    g_free(service->stacks);
    g_free(service);
}

HtWriter *service_writer(const Service *service)
{
    return service->writer;
}

static uint32_t origin_of(Service *service, Owner owner, uint32_t stack)
{
    bool is_main = owner.process == service->main.process;
    void *key = GSIZE_TO_POINTER((size_t)owner.thread * 65537 + stack);
    uint32_t origin = is_main ? GPOINTER_TO_UINT(g_hash_table_lookup(service->origins, key)) : 0;
    origin = origin ?: ht_writer_add_origin(service->writer, owner.thread, stack);
    if (is_main)
        g_hash_table_insert(service->origins, key, GUINT_TO_POINTER(origin));
    return origin;
}

static HtBlock allocate(Service *service, Owner owner, uint32_t stack, uint64_t size)
{
    uint32_t origin = origin_of(service, owner, stack);
    return (HtBlock){ht_writer_allocate(service->writer, owner.process, origin, size), size,
                     origin};
}

static void use_block(Service *service, Owner owner, uint32_t stack, uint64_t size)
{
    HtBlock block = allocate(service, owner, stack, size);
    ht_writer_release(service->writer, owner.process, &block, owner.thread, true);
}

static void serve_request(Service *service)
{
    uint32_t stack = service->stacks[pick(service, service->plan.stacks)];
    uint64_t size = pick(service, 4000);
    if (pick(service, 4) == 0) {
        use_block(service, service->main, stack, size);
        return;
    }
    HtBlock *slot = &service->cache[pick(service, CACHE_SLOTS)];
    if (slot->origin)
        ht_writer_release(service->writer, service->main.process, slot, service->main.thread,
                          false);
    *slot = allocate(service, service->main, stack, size / 100);
}

static void run_thread(Service *service, int tid)
{
    g_autofree char *name = g_strdup_printf("worker-%d", tid);
    Owner owner = {service->main.process,
                   ht_writer_add_thread(service->writer, service->main.process, tid, name)};
    for (size_t i = 0; i < CHILD_STACKS; i++)
        use_block(service, owner, service->stacks[i], pick(service, 1000));
    ht_writer_end_thread(service->writer, owner.thread);
}

static void run_process(Service *service, int pid)
{
    HtWriter *writer = service->writer;
    HtProcessStart start = {pid,          service->main.process, HT_START_SPAWN,
                            "/bin/child", "child --now",         service->time};
    ht_writer_place_process(writer, &start);
    Owner owner = {ht_writer_add_process(writer, &start)};
    owner.thread = ht_writer_add_thread(writer, owner.process, pid, "child");
    ht_writer_map_module(writer, owner.process, 1, (uint64_t)pid << 12);
    HtBlock left = allocate(service, owner, service->stacks[0], SERVICE_CHILD_LEFT);
    for (size_t i = 1; i < CHILD_STACKS; i++)
        use_block(service, owner, service->stacks[i], pick(service, 1000));
    if (start.is_shared)
        ht_writer_leave_block(writer, owner.process, &left);
    ht_writer_end_thread(writer, owner.thread);
    ht_writer_end_process(writer, owner.process, &(HtProcessEnd){HT_END_EXIT});
}

bool service_step(Service *service)
{
    const ServicePlan *plan = &service->plan;
    if (service->step == plan->steps)
        return false;
    uint64_t step = ++service->step;
    ht_writer_set_time(service->writer, service->time = step * plan->step_length);
    allocate(service, service->main, service->leak_stack, pick(service, 2 * SERVICE_LEAK + 1));
    for (uint32_t i = 0; i < plan->requests; i++) {
        serve_request(service);
        if (step == plan->steps / 3 && i == plan->requests / 2)
            use_block(service, service->main, service->spike_stack, SPIKE);
    }
    for (uint32_t i = 0; i < plan->cpu_samples; i++)
        ht_writer_add_cpu(
            service->writer,
            origin_of(service, service->main, service->stacks[pick(service, plan->stacks)]),
            1 + pick(service, (uint32_t)plan->step_length / plan->cpu_samples));
    if (step % plan->child_spacing == 0) {
        run_thread(service, 1000 + 2 * (int)step);
        run_process(service, 1001 + 2 * (int)step);
    }
    for (uint64_t mark = (step - 1) * plan->marks / plan->steps;
         mark < step * plan->marks / plan->steps; mark++)
        ht_writer_add_mark(service->writer, service->main.process, "a moment of some interest");
    return true;
}

void service_finish(Service *service)
{
    g_autoptr(GError) error = NULL;
    ht_writer_end_process(service->writer, service->main.process, &(HtProcessEnd){HT_END_EXIT});
    ht_writer_commit(service->writer);
    ht_writer_finish(service->writer, NULL, &error);
    g_assert_no_error(error);
}
