#include "gui/pages/flame_colours.h"

#include "profile/base/text.h"
#include "profile/leaks/judged.h"

#define NEARLY_ALL 0.9
/* Narrower boxes share one colour, as more would only be noise. */
#define NARROWEST_FUNCTION 0.015

static uint32_t owner_of(const HtRecording *recording, uint32_t frame, HtColourBasis basis)
{
    const HtFrame *call = &recording->frames[frame];
    return basis == HT_COLOUR_BY_FILE ? call->file : recording->functions[call->function].module;
}

/* Fills in those that cover most of the graph, and returns whether they would tell its parts apart.
 * The C library begins every stack, so it does not count for that. */
static bool find_largest(const HtRecording *recording, const HtFlameBox *boxes,
                         const uint32_t *frames, uint32_t count, HtColourBasis basis,
                         uint32_t largest[HT_PALETTE_SIZE])
{
    uint32_t last = basis == HT_COLOUR_BY_FILE ? recording->file_count : recording->module_count;
    g_autofree double *areas = g_new0(double, last + 1ul), *own = g_new0(double, last + 1ul);
    double total = 0, most = 0;
    for (uint32_t box = 0; box < count; box++) {
        uint32_t owner = owner_of(recording, frames[box], basis);
        areas[owner] += boxes[box].width;
        if (!frames[box] || ht_module_is_c_library(ht_frame_module(recording, frames[box])))
            continue;
        total += boxes[box].width;
        own[owner] += boxes[box].width;
        most = MAX(most, own[owner]);
    }
    areas[0] = 0;
    for (unsigned rank = 0; rank < HT_PALETTE_SIZE; rank++) {
        largest[rank] = 0;
        for (uint32_t owner = 1; owner <= last; owner++)
            largest[rank] = areas[owner] > areas[largest[rank]] ? owner : largest[rank];
        areas[largest[rank]] = 0;
    }
    return most <= total * NEARLY_ALL && (basis == HT_COLOUR_BY_MODULE || own[0] <= total / 2);
}

static unsigned colour_of(const HtFlameColours *colours, uint32_t owner)
{
    unsigned colour = 0;
    while (colour < HT_PALETTE_SIZE && (!owner || colours->owners[colour] != owner))
        colour++;
    return colour;
}

static unsigned colour_of_function(const HtFlameBox *box)
{
    return box->width < NARROWEST_FUNCTION ? 0 : g_str_hash(box->name) % HT_PALETTE_SIZE;
}

void ht_flame_colours_choose(HtFlameColours *colours, const HtRecording *recording,
                             HtFlameBox *boxes, const uint32_t *frames, uint32_t count)
{
    uint32_t largest[HT_PALETTE_SIZE];
    HtFlameColours chosen = {HT_COLOUR_BY_MODULE};
    while (chosen.basis < HT_COLOUR_BY_FUNCTION &&
           !find_largest(recording, boxes, frames, count, chosen.basis, largest))
        chosen.basis++;
    for (unsigned rank = 0; chosen.basis == colours->basis && rank < HT_PALETTE_SIZE; rank++) {
        unsigned had = colour_of(colours, largest[rank]);
        if (had < HT_PALETTE_SIZE) {
            chosen.owners[had] = largest[rank];
            largest[rank] = 0;
        }
    }
    for (unsigned rank = 0, colour = 0;
         chosen.basis != HT_COLOUR_BY_FUNCTION && rank < HT_PALETTE_SIZE; rank++) {
        while (largest[rank] && chosen.owners[colour])
            colour++;
        if (largest[rank])
            chosen.owners[colour] = largest[rank];
    }
    *colours = chosen;
    for (uint32_t box = 0; box < count; box++)
        boxes[box].colour =
            !frames[box] ? HT_PALETTE_SIZE
            : chosen.basis == HT_COLOUR_BY_FUNCTION
                ? colour_of_function(&boxes[box])
                : colour_of(&chosen, owner_of(recording, frames[box], chosen.basis));
}

unsigned ht_flame_colours_keys(const HtFlameColours *colours, const HtRecording *recording,
                               HtColourKey keys[HT_PALETTE_SIZE])
{
    unsigned count = 0;
    if (colours->basis == HT_COLOUR_BY_FUNCTION)
        keys[count++] = (HtColourKey){ht_palette_colour(0), "Colours only tell functions apart"};
    for (unsigned colour = 0; colour < HT_PALETTE_SIZE; colour++) {
        uint32_t owner = colours->owners[colour];
        if (owner)
            keys[count++] = (HtColourKey){ht_palette_colour(colour),
                                          colours->basis == HT_COLOUR_BY_FILE
                                              ? ht_text_base_name(recording->files[owner])
                                              : recording->modules[owner].name};
    }
    return count;
}
