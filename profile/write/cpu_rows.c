#include "profile/write/state.h"

#include "profile/base/assert.h"
#include "profile/base/compare.h"

enum {
    SHORTEST_STRETCH = 10000,
    STRETCHES_PER_RUN = 500,
};

typedef struct {
    uint32_t origin;
    uint64_t cpu;
} Sample;

static int compare_origins(const void *a, const void *b)
{
    const Sample *left = a, *right = b;
    return HT_COMPARE(left->origin, right->origin);
}

void ht_cpu_rows_cut(HtCpuRows *rows, HtStore *store, uint64_t now)
{
    rows->cut_time = now;
    if (!rows->samples || !rows->samples->len)
        return;
    g_array_sort(rows->samples, compare_origins);
    const Sample *sample = (const Sample *)rows->samples->data, *end = sample + rows->samples->len;
    HtColumn origins = {0}, times = {0};
    uint32_t count = 0;
    for (uint32_t previous = 0; sample < end; count++) {
        ht_column_add(&origins, sample->origin - previous);
        uint64_t cpu = 0;
        for (previous = sample->origin; sample < end && sample->origin == previous; sample++)
            cpu += sample->cpu;
        ht_column_add(&times, cpu);
    }
    HT_STORE_PUT(store, HT_ROW_CPU_SLICE, ht_number(rows->start_time), ht_number(rows->time),
                 ht_number(count), ht_take_column(&origins), ht_take_column(&times));
    g_array_set_size(rows->samples, 0);
}

void ht_cpu_rows_clear(HtCpuRows *rows)
{
    g_clear_pointer(&rows->samples, g_array_unref);
}

void ht_writer_add_cpu(HtWriter *writer, uint32_t origin, uint64_t cpu)
{
    ht_assert(origin);
    HtCpuRows *rows = &writer->cpu;
    uint64_t now = writer->time;
    rows->samples = rows->samples ?: g_array_new(false, false, sizeof(Sample));
    if (rows->samples->len &&
        now - rows->start_time > MAX(SHORTEST_STRETCH, now / STRETCHES_PER_RUN))
        ht_cpu_rows_cut(rows, writer->store, rows->time);
    /* The time that a sample stands for has passed before it. */
    if (!rows->samples->len)
        rows->start_time = MAX(rows->cut_time, now - MIN(now, cpu));
    rows->time = now;
    rows->total += cpu;
    g_array_append_vals(rows->samples, &(Sample){origin, cpu}, 1);
}

void ht_writer_add_unsampled(HtWriter *writer, uint32_t process, HtUnsampledKind kind,
                             uint64_t threads, uint64_t cpu)
{
    HT_STORE_PUT(writer->store, HT_ROW_UNSAMPLED, ht_number(process),
                 ht_text(ht_unsampled_kind_name(kind)), ht_number(threads), ht_number(cpu));
}
