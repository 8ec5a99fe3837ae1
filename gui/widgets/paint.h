/* Colours, which follow the light or dark style, and small drawing helpers. */
#pragma once

#include "gui/widgets/gtk_helpers.h"
#include "profile/base/units.h"

/* Colours that are easy to tell apart. An index from here on gives grey. */
#define HT_PALETTE_SIZE 8
GdkRGBA ht_palette_colour(unsigned index);

/* For what a search has found. It is like none of the palette's. */
GdkRGBA ht_match_colour(void);

typedef enum {
    HT_KEY_DISC,
    HT_KEY_RING,
    HT_KEY_LINE,
    HT_KEY_DASHES,
} HtKeyShape;

#define HT_KEY_SIZE 10

/* What a colour means. */
typedef struct {
    GdkRGBA colour;
    const char *name; /* may be the program's own text */
    HtKeyShape shape;
} HtColourKey;

typedef enum {
    HT_INK_TEXT,
    HT_INK_BACKGROUND,
    HT_INK_ACCENT,
    HT_INK_BAD,
    HT_INK_GOOD,
    HT_INK_WARNING,
} HtInk;

GdkRGBA ht_ink(GtkWidget *widget, HtInk ink, float alpha);

/* From `a` at 0 to `b` at 1. */
GdkRGBA ht_colour_mix(GdkRGBA a, GdkRGBA b, float share);

/* #rrggbb, for markup. */
HtFigure ht_colour_name(GdkRGBA colour);

/* Where a name has too many letters, its scopes go first: neighbours mostly share them. */
const char *ht_without_outer_scopes(const char *name, size_t letters);

/* A count where there is little room: 950, 1.20 k, 30.0 M. */
HtFigure ht_brief_count(uint64_t count);

/* From now on, the text that is painted on this very snapshot goes to `sink` instead. */
typedef struct HtTextSink {
    void (*take)(struct HtTextSink *sink, PangoLayout *layout, graphene_point_t corner,
                 GdkRGBA colour);
} HtTextSink;
void ht_paint_divert_text(GtkSnapshot *snapshot, HtTextSink *sink);

/* A layout in the widget's font, a little smaller, with figures of equal width. */
PangoLayout *ht_small_layout(GtkWidget *widget, const char *text);

/* Until the text fits in `width`, its names lose their outer scopes: "…::Cache::insert". Each keeps
 * at least `kept` scopes. */
void ht_layout_drop_scopes(PangoLayout *layout, int width, unsigned kept);
int ht_layout_width(PangoLayout *layout);
/* `x_align` of the layout's width lies left of `x`; it is centred on `y`. */
void ht_paint_layout(GtkSnapshot *snapshot, PangoLayout *layout, double x, double y, double x_align,
                     GdkRGBA colour);
void ht_paint_small_text(GtkSnapshot *snapshot, GtkWidget *widget, const char *text, double x,
                         double y, double x_align, GdkRGBA colour);

void ht_paint_box(GtkSnapshot *snapshot, double x, double y, double width, double height,
                  GdkRGBA colour);
void ht_paint_round_box(GtkSnapshot *snapshot, graphene_rect_t box, float radius, GdkRGBA colour);
void ht_paint_outline(GtkSnapshot *snapshot, graphene_rect_t box, float radius, float width,
                      GdkRGBA colour);

/* Its sign alone, centred on the point. */
void ht_paint_key(GtkSnapshot *snapshot, GtkWidget *widget, const HtColourKey *key, double x,
                  double y);

typedef struct {
    const uint64_t *levels;
    uint32_t count;
    float from, to; /* the selected part, from 0 to 1, which is shaded unless it is all */
} HtSparkline;

/* A filled curve, from zero to its own highest level. */
void ht_paint_sparkline(GtkSnapshot *snapshot, graphene_rect_t box, const HtSparkline *curve,
                        GdkRGBA colour);
