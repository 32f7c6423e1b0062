/* A pretended CUDA program, which does what its arguments say, in order:
 *
 *     load CUBIN    launch KERNEL BLOCKS BYTES    launch-ex KERNEL BLOCKS BYTES    reset patched?
 *     capture       instantiate                   graph COUNT KERNEL...            upload COUNT
 * KERNEL... */
#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned number(const char *text)
{
    return (unsigned)strtoul(text, NULL, 10);
}

/* The bytes are gone once the module has been loaded, as a program's may be. */
static void load(const char *path)
{
    static char cubin[1 << 20];
    FILE *file = fopen(path, "rb");
    fake_load_module(cubin, file ? fread(cubin, 1, sizeof cubin, file) : 0);
    memset(cubin, 0, sizeof cubin);
    if (file)
        fclose(file);
}

int main(int argc, char **argv)
{
    if (cuInit(0))
        return 1;
    for (char **word = argv + 1; word < argv + argc;) {
        const char *verb = *word++;
        if (!strcmp(verb, "load")) {
            load(*word++);
        } else if (!strncmp(verb, "launch", 6)) {
            if (!fake_launch(word[0], number(word[1]), number(word[2]), verb[6] == '-'))
                return 1;
            word += 3;
        } else if (!strcmp(verb, "graph") || !strcmp(verb, "upload")) {
            fake_launch_graph(word + 1, (int)number(*word), *verb == 'u');
            word += 1 + number(*word);
        } else if (!strcmp(verb, "capture")) {
            fake_capture();
        } else if (!strcmp(verb, "instantiate")) {
            fake_make_graph();
        } else if (!strcmp(verb, "reset")) {
            fake_destroy_context();
        } else {
            puts(fake_is_patched() ? "patched" : "not patched");
        }
    }
    return 0;
}
