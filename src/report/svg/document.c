/* The file around a picture: its size, its style sheet and its patterns. Colour never carries a
 * meaning alone: each buffer has its name, and each state has a pattern or a word. The hues are
 * Okabe and Ito's. */
#include "report/svg/canvas.h"

static const char shapes[] =
    "text{font:12px system-ui,-apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif}\n"
    ".h1{font-size:20px;font-weight:700}.h2{font-size:15px;font-weight:700}.lead{font-size:14px}\n"
    ".small{font-size:11px}.bold{font-weight:700}tspan.dim{font-weight:400}\n"
    ".name,.detail{font:11px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace}\n"
    ".name{font-weight:700}.mid{text-anchor:middle}.end{text-anchor:end}\n"
    ".halo{paint-order:stroke;stroke-width:10px;stroke-linejoin:round}\n"
    "line,rect{shape-rendering:crispEdges}.distorted{stroke-dasharray:2 2}\n"
    ".held{fill-opacity:.25;stroke-dasharray:3 3}.alias .live{stroke-width:2px}\n"
    ".buffer:hover .live,.alias:hover .live{stroke-width:3px}\n"
    ".collides .live{fill-opacity:.55}\n"
    ".rule{stroke-dasharray:6 4}.passed .rule{stroke-width:2px}\n"
    ".bracket,.curve{fill:none}.curve{stroke-width:1.5px}.area{opacity:.14}\n"
    ".hover{opacity:0}.step:hover .hover{opacity:.15}.point{stroke-width:1.5px}\n"
    ".padding{fill:url(#hatch);stroke:none}.clash{fill:url(#cross);stroke-width:2px}\n"
    ".overread{fill:none;stroke-width:1.5px}\n"
    ".arrow{stroke-width:1.5px;stroke-linejoin:round}.drop,.trail{stroke-dasharray:2 2}\n";

typedef struct {
    const char *page, *stripe, *odd, *ink, *dim, *grid, *curve, *point, *good, *bad;
    const char *fills[SP_HUES], *edges[SP_HUES];
} theme;

static const theme light = {"#fff",
                            "#f6f8fa",
                            "#eef1f4",
                            "#1f2328",
                            "#59636e",
                            "#d8dee4",
                            "#0072b2",
                            "#e69f00",
                            "#00694d",
                            "#b83a00",
                            {"#b5def6", "#f8d992", "#a3dfcb", "#ecc8dc", "#f6f0a0", "#b4c6ea"},
                            {"#2286bd", "#b07a00", "#008561", "#b0558a", "#938a10", "#3a5fa8"}};
static const theme dark = {"#0d1117",
                           "#151b23",
                           "#1b222c",
                           "#f0f6fc",
                           "#9ea7b3",
                           "#30363d",
                           "#56b4e9",
                           "#f0b429",
                           "#4cd0a8",
                           "#ff8f5a",
                           {"#17496a", "#64460a", "#0b523f", "#5e3049", "#55500f", "#2a3a70"},
                           {"#56b4e9", "#e69f00", "#2fc79b", "#dd8fba", "#d8cd3c", "#8ba6ee"}};

static void write_theme(sp_text *out, const theme *t)
{
    sp_text_printf(out, ".page{fill:%s}.halo,.point{stroke:%s}.stripe{fill:%s}.odd{fill:%s}\n",
                   t->page, t->page, t->stripe, t->odd);
    sp_text_printf(
        out, "text,.arrow,.hover{fill:%s}.arrow,.overread,.drop,.end-mark,#hatch path{stroke:%s}\n",
        t->ink, t->ink);
    sp_text_printf(out, ".dim{fill:%s}.axis,.rule,.bracket,.trail{stroke:%s}\n", t->dim, t->dim);
    sp_text_printf(out, ".grid{stroke:%s}.room{fill:%s}.point{fill:%s}.good{fill:%s}\n", t->grid,
                   t->grid, t->point, t->good);
    sp_text_printf(out, ".curve{stroke:%s}.area,.cliff,.used{fill:%s}\n", t->curve, t->curve);
    sp_text_printf(out, ".bad,.passed text,.passed .point{fill:%s}\n", t->bad);
    sp_text_printf(out, ".passed .rule,.clash,#cross path{stroke:%s}\n", t->bad);
    for (int i = 0; i < SP_HUES; i++)
        sp_text_printf(out, ".c%d .live,.c%d .held,.c%d .stage{fill:%s;stroke:%s}\n", i, i, i,
                       t->fills[i], t->edges[i]);
    sp_text_printf(out, "g.alias .live{fill:%s;fill-opacity:.6}\n", t->page);
}

static void write_head(sp_svg *svg, const char *title)
{
    sp_text_printf(svg->out,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                   "viewBox=\"0 0 %d %d\">\n<title>",
                   SP_SVG_WIDTH, svg->y, SP_SVG_WIDTH, svg->y);
    sp_svg_escape(svg, title);
    sp_text_printf(svg->out, "</title>\n<style>\n%s", shapes);
    write_theme(svg->out, &light);
    sp_text_put(svg->out, "@media (prefers-color-scheme:dark){\n");
    write_theme(svg->out, &dark);
    sp_text_put(svg->out,
                "}\n</style>\n<defs>\n"
                "<pattern id=\"hatch\" width=\"4\" height=\"4\" patternUnits=\"userSpaceOnUse\">"
                "<path d=\"M-1 1l2-2M0 4l4-4M3 5l2-2\" stroke-opacity=\".7\"/></pattern>\n"
                "<pattern id=\"cross\" width=\"10\" height=\"10\" patternUnits=\"userSpaceOnUse\">"
                "<path d=\"M0 0l10 10M0 10l10-10\" stroke-opacity=\".5\"/></pattern>\n</defs>\n");
    sp_svg_rect(svg, "page", (sp_rect){0, 0, SP_SVG_WIDTH, svg->y});
}

void sp_svg_finish(sp_text *out, const sp_svg *body, const char *title)
{
    write_head(&(sp_svg){.out = out, .arena = body->arena, .y = body->y + SP_SVG_MARGIN}, title);
    sp_text_add(out, body->out->data, body->out->length);
    sp_text_put(out, "</svg>\n");
}
