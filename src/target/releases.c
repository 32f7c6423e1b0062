/* From the history of releases in the PTX ISA, and NVIDIA's rules of minor version compatibility.
 * The driver of 13.5 is the one that NVML's own version names. */
#include "target/releases.h"

#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    int release, ptx, driver;
} releases[] = {
    {800, 500, 361},  {900, 600, 384},  {901, 601, 387},  {902, 602, 396},  {1000, 603, 410},
    {1001, 604, 418}, {1002, 605, 440}, {1100, 700, 450}, {1101, 701, 455}, {1102, 702, 460},
    {1103, 703, 465}, {1104, 704, 470}, {1105, 705, 495}, {1106, 706, 510}, {1107, 707, 515},
    {1108, 708, 520}, {1200, 800, 525}, {1201, 801, 530}, {1202, 802, 535}, {1203, 803, 545},
    {1204, 804, 550}, {1205, 805, 555}, {1206, 805, 560}, {1207, 806, 565}, {1208, 807, 570},
    {1209, 808, 575}, {1300, 900, 580}, {1301, 901, 590}, {1302, 902, 595}, {1303, 903, 610},
    {1304, 904, 615}, {1305, 905, 620},
};

enum { FIRST_COMPATIBLE_RELEASE = 1100, PTX_TO_RELEASE = 400 };

int sp_release_of_ptx(int version)
{
    for (int i = 0; version && i < SP_COUNT(releases); i++)
        if (releases[i].ptx >= version)
            return releases[i].release;
    return version ? version + PTX_TO_RELEASE : 0;
}

int sp_release_for_cubins_of(int release)
{
    return release >= FIRST_COMPATIBLE_RELEASE ? release / 100 * 100 : release;
}

int sp_release_of_arch(int arch)
{
    static const int firsts[][2] = {
        {50, 800},   {52, 800},   {53, 800},   {60, 800},   {61, 800},   {62, 800},
        {70, 900},   {72, 901},   {75, 1000},  {80, 1100},  {86, 1101},  {87, 1104},
        {88, 1300},  {89, 1108},  {90, 1108},  {100, 1208}, {101, 1208}, {103, 1209},
        {107, 1304}, {110, 1300}, {120, 1208}, {121, 1209},
    };
    for (int i = 0; i < SP_COUNT(firsts); i++)
        if (firsts[i][0] == arch)
            return firsts[i][1];
    return 0;
}

int sp_driver_of_release(int release)
{
    for (int i = 0; i < SP_COUNT(releases); i++)
        if (releases[i].release >= release)
            return releases[i].driver;
    return sp_latest_driver() + 1;
}

int sp_parse_driver(const char *text)
{
    static const char digits[] = "0123456789";
    text += *text == 'R' || *text == 'r';
    size_t length = strspn(text, digits);
    if (length < 2 || length > 4 || text[strspn(text, "0123456789.")] || *text == '0')
        return 0;
    int first = (int)strtol(text, NULL, 10);
    if (length > 2)
        return first >= releases[0].driver ? first : 0;
    if (text[length] != '.' || strspn(text + length + 1, digits) != 1)
        return 0;
    int release = first * 100 + (text[length + 1] - '0');
    for (int i = 0; i < SP_COUNT(releases); i++)
        if (releases[i].release == release)
            return releases[i].driver;
    return 0;
}

int sp_latest_driver(void)
{
    return releases[SP_COUNT(releases) - 1].driver;
}
