/* SVG's shapes, and the one place where text is escaped for it. */
#include "report/svg/canvas.h"

#include "report/text/table.h"

#include <string.h>

enum { MAX_TOOLTIP_COLUMNS = 400 };

static const sp_style unicode = {.width = (SP_SVG_WIDTH - 2 * SP_SVG_MARGIN) / SP_SVG_CHAR,
                                 .unicode = true};

void sp_svg_escape(sp_svg *svg, const char *text)
{
    for (text = sp_printable(svg->arena, text);; text++) {
        size_t plain = strcspn(text, "&<>");
        sp_text_add(svg->out, text, plain);
        text += plain;
        if (!*text)
            return;
        sp_text_put(svg->out, *text == '&' ? "&amp;" : *text == '<' ? "&lt;" : "&gt;");
    }
}

const char *sp_svg_clip(sp_svg *svg, const char *text, int pixels)
{
    return sp_clip(svg->arena, &unicode, text, pixels / SP_SVG_CHAR);
}

void sp_svg_rect(sp_svg *svg, const char *classes, sp_rect rect)
{
    sp_text_printf(svg->out, "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>\n",
                   classes, rect.x, rect.y, rect.width, rect.height);
}

void sp_svg_line(sp_svg *svg, const char *classes, int x1, int y1, int x2, int y2)
{
    sp_text_printf(svg->out, "<line class=\"%s\" x1=\"%d\" y1=\"%d\" x2=\"%d\" y2=\"%d\"/>\n",
                   classes, x1, y1, x2, y2);
}

void sp_svg_dot(sp_svg *svg, const char *classes, int x, int y, int radius)
{
    sp_text_printf(svg->out, "<circle class=\"%s\" cx=\"%d\" cy=\"%d\" r=\"%d\"/>\n", classes, x, y,
                   radius);
}

void sp_svg_text(sp_svg *svg, const char *classes, int x, int y, const char *text)
{
    if (!*text)
        return;
    sp_text_printf(svg->out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", classes, x, y);
    sp_svg_escape(svg, text);
    sp_text_put(svg->out, "</text>\n");
}

void sp_svg_open(sp_svg *svg, const char *classes, const char *const *lines)
{
    sp_text_printf(svg->out, "<g class=\"%s\"><title>", classes);
    for (int i = 0; lines[i]; i++) {
        if (i > 0 && *lines[i])
            sp_text_put(svg->out, "\n");
        sp_svg_escape(svg, sp_svg_clip(svg, lines[i], MAX_TOOLTIP_COLUMNS * SP_SVG_CHAR));
    }
    sp_text_put(svg->out, "</title>\n");
}

void sp_svg_close(sp_svg *svg)
{
    sp_text_put(svg->out, "</g>\n");
}

void sp_svg_heading(sp_svg *svg, const char *text)
{
    svg->y += 20;
    sp_svg_line(svg, "grid", SP_SVG_MARGIN, svg->y, SP_SVG_WIDTH - SP_SVG_MARGIN, svg->y);
    svg->y += 26;
    sp_svg_text(svg, "h2", SP_SVG_MARGIN, svg->y, sp_svg_clip(svg, text, SP_SVG_WIDTH * 2 / 3));
    svg->y += 3;
}

void sp_svg_paragraph(sp_svg *svg, const char *classes, const char *text)
{
    sp_text lines = {.arena = svg->arena};
    sp_line(&lines, &unicode, SP_TONE_PLAIN, 0, "%s",
            sp_svg_clip(svg, text, MAX_TOOLTIP_COLUMNS * SP_SVG_CHAR));
    for (char *line = lines.data, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        svg->y += SP_SVG_LINE;
        sp_svg_text(svg, classes, SP_SVG_MARGIN, svg->y, line);
    }
}
