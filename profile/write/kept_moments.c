#include "profile/write/kept_moments.h"

#include "profile/format/chunk.h"
#include "profile/write/origin_sums.h"

enum {
    BATCH_EVENTS = 512,
    /* Moments lie this much further apart at the start of the run than at its end, plus 1. */
    SPACING_BY_AGE = 3,
};

/* Those between ?1 and ?2 that are worth a replay. */
#define WANTED_POSITIONS                                                                           \
    "SELECT peak_position FROM run WHERE peak_position > ?1 AND peak_position < ?2"                \
    " UNION SELECT * FROM (SELECT peak_position FROM processes"                                    \
    "  WHERE peak_position > ?1 AND peak_position < ?2 ORDER BY peak DESC LIMIT 8)"                \
    " UNION SELECT * FROM (SELECT DISTINCT position FROM marks"                                    \
    "  WHERE position > ?1 AND position < ?2 LIMIT 8) ORDER BY 1"

/* A row of `kept_moments`. */
typedef struct {
    uint64_t position, time, first_allocation, heap;
} Moment;

typedef struct {
    HtEdit *edit;
    sqlite3_stmt *chunks;
    HtChunkDecoder *decoder;
    uint64_t sample_interval;
    Moment at;
    uint64_t chunk_end;
} Replay;

static void put_moment(HtEdit *edit, const Moment *moment)
{
    HT_EDIT_RUN(edit, "INSERT INTO kept_moments VALUES (?, ?, ?, ?)", moment->position,
                moment->time, moment->first_allocation, moment->heap);
}

static bool open_next_chunk(Replay *replay)
{
    sqlite3_stmt *row = replay->chunks;
    if (!ht_edit_require(replay->edit, ht_edit_next(replay->edit, row)))
        return false;
    HtChunkHeader header = {0};
    uint64_t *fields[] = {&header.position,         &header.events,         &header.start_time,
                          &header.first_allocation, &header.highest_origin, &header.heap,
                          &header.far_frees};
    int column = 0;
    for (; column < (int)G_N_ELEMENTS(fields); column++)
        *fields[column] = ht_edit_column(row, column);
    HtBlob blobs[HT_CHUNK_COLUMNS];
    for (size_t i = 0; i < HT_CHUNK_COLUMNS; i++, column++) {
        blobs[i].data = sqlite3_column_blob(row, column);
        blobs[i].size = (size_t)sqlite3_column_bytes(row, column);
    }
    replay->at = (Moment){header.position, header.start_time, header.first_allocation, header.heap};
    replay->chunk_end = header.position + header.events;
    return ht_edit_require(replay->edit,
                           ht_chunk_decoder_open(replay->decoder, &header, blobs, NULL));
}

static void add_event(Replay *replay, HtOriginSums *sums, const HtEvent *event)
{
    bool allocates = event->kind == HT_EVENT_ALLOCATE;
    HtWeight weight = ht_event_weight(event, replay->sample_interval);
    Moment *at = &replay->at;
    *at = (Moment){at->position + 1, event->time, at->first_allocation + allocates,
                   allocates ? at->heap + weight.bytes : at->heap - weight.bytes};
    if (event->kind == HT_EVENT_END)
        return;
    uint64_t *values = ht_origin_sums_of(sums, event->origin);
    values[allocates ? HT_SUM_ALLOCATIONS : HT_SUM_FREES] += weight.blocks;
    values[allocates ? HT_SUM_ALLOCATED : HT_SUM_FREED] += weight.bytes;
    values[HT_SUM_TEMPORARY] += event->temporary;
}

static void replay_to(Replay *replay, uint64_t position, HtOriginSums *sums)
{
    while (replay->at.position < position &&
           (replay->at.position < replay->chunk_end || open_next_chunk(replay))) {
        HtEvent events[BATCH_EVENTS];
        gssize count = ht_chunk_decoder_read(
            replay->decoder, events, MIN(position - replay->at.position, BATCH_EVENTS), NULL);
        if (!ht_edit_require(replay->edit, count > 0))
            return;
        for (gssize i = 0; i < count; i++)
            add_event(replay, sums, &events[i]);
    }
}

/* Splits the checkpoint at `to`, which covers the events since `from`, at the wanted positions. */
static void keep_wanted(HtEdit *edit, uint64_t from, uint64_t to)
{
    g_autoptr(sqlite3_stmt) wanted = HT_EDIT_SELECT(edit, WANTED_POSITIONS, from, to);
    if (!ht_edit_next(edit, wanted))
        return;
    g_autoptr(sqlite3_stmt) chunks = HT_EDIT_SELECT(
        edit, "SELECT position, events, start_time, first_allocation, highest_origin, heap,"
              " far_frees, far_allocations, far_origins, far_sizes, kinds, origins, sizes, ages,"
              " extras FROM chunks ORDER BY position");
    g_autoptr(HtChunkDecoder) decoder = ht_chunk_decoder_new(UINT32_MAX);
    Replay replay = {edit, chunks, decoder, HT_EDIT_RUN(edit, "SELECT interval FROM sampling")};
    g_autoptr(HtOriginSums) rest = ht_origin_sums_new();
    ht_origin_sums_take_checkpoints(rest, edit, to, to);
    do {
        g_autoptr(HtOriginSums) part = ht_origin_sums_new();
        replay_to(&replay, ht_edit_column(wanted, 0), part);
        ht_origin_sums_put_checkpoint(part, edit, replay.at.position);
        put_moment(edit, &replay.at);
        ht_origin_sums_subtract(rest, part);
    } while (ht_edit_next(edit, wanted));
    ht_origin_sums_put_checkpoint(rest, edit, to);
}

bool ht_kept_moments_advance(HtEdit *edit)
{
    uint64_t from = HT_EDIT_RUN(edit, "SELECT max(position) FROM kept_moments");
    uint64_t to = HT_EDIT_RUN(edit,
                              "SELECT min(position) FROM checkpoints"
                              " WHERE position > ? AND position < (SELECT events FROM run)",
                              from);
    if (!to)
        return false;
    keep_wanted(edit, from, to);
    HT_EDIT_RUN(edit,
                "INSERT INTO kept_moments SELECT position, (SELECT end_time FROM chunks"
                " WHERE position < ?1 ORDER BY position DESC LIMIT 1), first_allocation, heap"
                " FROM chunks WHERE position = ?1",
                to);
    HT_EDIT_RUN(edit, "DELETE FROM chunks WHERE position < ?", to);
    return true;
}

/* A moment that could go. */
typedef struct {
    uint64_t position, next;
    double loss;    /* the gap that it would leave, weighed by its age */
    unsigned count; /* of the moments that it was chosen from */
} Candidate;

bool ht_kept_moments_thin(HtEdit *edit)
{
    g_autoptr(sqlite3_stmt) rows = HT_EDIT_SELECT(
        edit, "SELECT * FROM (SELECT position, lead(position) OVER w AS next,"
              " lead(time) OVER w - lag(time, 1, 0) OVER w, duration - time, duration,"
              " position IN (SELECT position FROM marks UNION SELECT peak_position FROM processes)"
              " FROM kept_moments, run WINDOW w AS (ORDER BY position))"
              " WHERE next AND position != (SELECT peak_position FROM run)");
    /* Marks and peaks go only while they outnumber the other moments. */
    Candidate plain = {0}, wanted = {0};
    while (ht_edit_next(edit, rows)) {
        double gap = (double)ht_edit_column(rows, 2), age = (double)ht_edit_column(rows, 3);
        double loss = gap / (1 + (double)ht_edit_column(rows, 4) + SPACING_BY_AGE * age);
        Candidate *best = ht_edit_column(rows, 5) ? &wanted : &plain;
        if (!best->count || loss < best->loss)
            *best =
                (Candidate){ht_edit_column(rows, 0), ht_edit_column(rows, 1), loss, best->count};
        best->count++;
    }
    const Candidate *chosen = wanted.count > plain.count ? &wanted : &plain;
    if (!chosen->count)
        return false;
    g_autoptr(HtOriginSums) sums = ht_origin_sums_new();
    ht_origin_sums_take_checkpoints(sums, edit, chosen->position, chosen->next);
    ht_origin_sums_put_checkpoint(sums, edit, chosen->next);
    HT_EDIT_RUN(edit, "DELETE FROM kept_moments WHERE position = ?", chosen->position);
    return true;
}
