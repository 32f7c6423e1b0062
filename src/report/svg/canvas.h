/* The parts of the picture. They are drawn from the top down, in whole pixels. */
#ifndef SP_REPORT_SVG_CANVAS_H
#define SP_REPORT_SVG_CANVAS_H

#include "report/memory_map.h"
#include "report/phrases.h"

enum {
    SP_SVG_WIDTH = 960,
    SP_SVG_MARGIN = 24,
    SP_SVG_LINE = 17, /* from one line of text to the next */
    SP_SVG_CHAR = 7   /* no font's digits or fixed-width letters are much wider at 11 pixels */
};

typedef struct {
    sp_text *out;
    sp_arena *arena;
    int y; /* how far down the page is filled */
} sp_svg;

typedef struct {
    int x, y, width, height;
} sp_rect;

/* draw.c. `classes` are those of the style sheet in document.c. Text is escaped here, so hand over
 * users' text as it is. */
void sp_svg_escape(sp_svg *svg, const char *text);
/* Users' text, cut to fit that many pixels. */
const char *sp_svg_clip(sp_svg *svg, const char *text, int pixels);
void sp_svg_rect(sp_svg *svg, const char *classes, sp_rect rect);
void sp_svg_line(sp_svg *svg, const char *classes, int x1, int y1, int x2, int y2);
void sp_svg_dot(sp_svg *svg, const char *classes, int x, int y, int radius);
void sp_svg_text(sp_svg *svg, const char *classes, int x, int y, const char *text);
/* Opens a group whose tooltip has these lines; the list ends in NULL, and "" is passed over. */
void sp_svg_open(sp_svg *svg, const char *classes, const char *const *lines);
void sp_svg_close(sp_svg *svg);
#define SP_SVG_OPEN(svg, classes, ...)                                                             \
    sp_svg_open(svg, classes, (const char *const[]){__VA_ARGS__, NULL})
/* These two move down the page. */
void sp_svg_heading(sp_svg *svg, const char *text);
void sp_svg_paragraph(sp_svg *svg, const char *classes, const char *text);

/* scale.c: where each offset of a map lies. */
typedef struct {
    int64_t offset; /* where the room for the arena ends */
    int64_t bytes;  /* the limit itself, which counts the static bytes too */
    sp_strings names;
} sp_svg_limit;

typedef struct {
    sp_cuts cuts;
    int *heights;    /* of each cut above offset 0 */
    bool *distorted; /* for each band from a cut to the next: it is far from the common scale */
    sp_svg_limit *limits;
    int limit_count;
} sp_svg_scale;

sp_svg_scale sp_svg_scale_of(sp_arena *arena, const sp_target_group *group, sp_boxes boxes);
/* For any offset up to the last cut. */
int sp_svg_height_of(const sp_svg_scale *scale, int64_t offset);

/* A map that is being drawn. */
typedef struct {
    sp_svg *svg;
    const sp_placement *placement;
    const sp_flow *flow;
    sp_boxes boxes;
    sp_svg_scale scale;
    sp_rect plot;
    unsigned drawn; /* 1 << sp_svg_mark, for the key */
} sp_svg_map;

typedef enum {
    SP_MARK_HELD,
    SP_MARK_PADDING,
    SP_MARK_ALIAS,
    SP_MARK_OVERREAD,
    SP_MARK_HANDOVER,
    SP_MARK_COLLISION,
    SP_MARK_DISTORTED
} sp_svg_mark;

/* boxes.c */
int sp_svg_phase_x(const sp_svg_map *map, int phase);
int sp_svg_offset_y(const sp_svg_map *map, int64_t offset);
/* The room left on each side of a boundary between phases, for the arrows. */
int sp_svg_inset(const sp_svg_map *map);
void sp_svg_draw_boxes(sp_svg_map *map);
void sp_svg_draw_overread(sp_svg *svg, int x, int from_y, int to_y);
/* arrows.c */
void sp_svg_draw_handovers(sp_svg_map *map);
void sp_svg_draw_arrow(sp_svg *svg, int tail, int tip, int y);
/* map.c. Gives the map, to draw more over it; its plot has no width if there was nothing to draw.
 */
sp_svg_map sp_svg_draw_map(sp_svg *svg, const sp_target_group *group);
/* document.c: writes a whole file, with the style sheet, around what has been drawn. */
void sp_svg_finish(sp_text *out, const sp_svg *body, const char *title);
/* curves.c */
void sp_svg_draw_curves(sp_svg *svg, const sp_plan *plan);

#endif
