#include "cli/terminal.h"

#include "base/arith.h"

#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_WIDTH = 40, USUAL_WIDTH = 100, MOST_WIDTH = 1000 };
enum { FIRST_PROGRESS_MS = 300, PROGRESS_MS = 100 };

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool is_terminal(int file)
{
    return isatty(file) && strcmp(setting("TERM"), "dumb") != 0;
}

static int width_of(int file)
{
    struct winsize size;
    int64_t width = strtol(setting("COLUMNS"), NULL, 10);
    if (width <= 0)
        width = !ioctl(file, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : USUAL_WIDTH;
    return (int)sp_min(sp_max(width, LEAST_WIDTH), MOST_WIDTH);
}

sp_style cli_style(bool to_stdout)
{
    int file = to_stdout ? STDOUT_FILENO : -1;
    setlocale(LC_CTYPE, "");
    return (sp_style){.width = width_of(file),
                      .color = is_terminal(file) && !*setting("NO_COLOR"),
                      .unicode = !strcmp(nl_langinfo(CODESET), "UTF-8")};
}

void cli_show_progress(void *data, const char *line)
{
    cli_progress *progress = data;
    if (!line) {
        if (progress->shown)
            fputs("\r\033[K", stderr);
        *progress = (cli_progress){0};
        return;
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (!progress->next_ms)
        progress->next_ms = is_terminal(STDERR_FILENO) ? ms + FIRST_PROGRESS_MS : INT64_MAX;
    if (ms < progress->next_ms)
        return;
    progress->next_ms = ms + PROGRESS_MS;
    progress->shown = true;
    fprintf(stderr, "\r%.*s\033[K", width_of(STDERR_FILENO) - 1, line);
}
