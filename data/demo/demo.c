/* A pretend photo service with three things to find: a peak, a leak and slow growth. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEEP_FRAME __attribute__((noinline))

enum {
    REQUESTS = 1500,
    THUMBNAIL_BYTES = 48 << 10,
    PANORAMA_TILES = 24,
    TILE_BYTES = 256 << 10,
};

typedef struct Visit {
    struct Visit *next;
    char details[1000];
} Visit;

typedef struct {
    char *name;
    char token[120];
} Session;

static Visit *history;
static volatile unsigned checksum;

static KEEP_FRAME void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return memset(block, 1, size);
}

static KEEP_FRAME void use(const void *block)
{
    checksum += *(const unsigned char *)block;
}

/* Churn: many blocks that live for a moment. */
static KEEP_FRAME void parse_headers(int request)
{
    for (int header = 0; header < 20; header++) {
        char *line = xmalloc(24 + (size_t)(request + header) % 80);
        use(line);
        free(line);
    }
}

static KEEP_FRAME void render_thumbnail(void)
{
    void *pixels = xmalloc(THUMBNAIL_BYTES);
    use(pixels);
    usleep(300);
    free(pixels);
}

/* The peak: all tiles at once. */
static KEEP_FRAME void stitch_panorama(void)
{
    void *tiles[PANORAMA_TILES];
    for (int i = 0; i < PANORAMA_TILES; i++) {
        tiles[i] = xmalloc(TILE_BYTES);
        usleep(2000);
    }
    for (int i = 0; i < PANORAMA_TILES; i++) {
        use(tiles[i]);
        free(tiles[i]);
    }
}

/* The growth: freed at exit, so no leak checker would mention it. */
static KEEP_FRAME void remember_visit(void)
{
    Visit *visit = xmalloc(sizeof *visit);
    visit->next = history;
    history = visit;
}

static KEEP_FRAME Session *open_session(void)
{
    Session *session = xmalloc(sizeof *session);
    session->name = strdup("a visitor whose session is never closed");
    return session;
}

static KEEP_FRAME void serve(int request)
{
    Session *session = open_session();
    use(session->token);
    parse_headers(request);
    if (request % 100 == 50)
        return; /* the leak: an early return that forgets the session */
    render_thumbnail();
    if (request == REQUESTS * 3 / 5 + 1)
        stitch_panorama();
    remember_visit();
    free(session->name);
    free(session);
}

int main(void)
{
    for (int request = 0; request < REQUESTS; request++)
        serve(request);
    for (Visit *next; history; history = next) {
        next = history->next;
        free(history);
    }
    printf("served %d requests\n", REQUESTS);
    return 0;
}
