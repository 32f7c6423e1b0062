"""The library's numbers under a caller's locale whose decimal mark is not a point."""

import json
from pathlib import Path

from project_support import needs, run
from support import BINARY, CliTest

PROGRAM = r"""
#include <locale.h>
#include <smemplan/smemplan.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    smemplan_request *request = smemplan_request_new("plan");
    smemplan_result *result;
    if (argc != 2 || !setlocale(LC_ALL, ""))
        return 9;
    smemplan_request_add_file(request, argv[1]);
    smemplan_run(request, &result);
    fprintf(stderr, "%.1f%s", 0.5, smemplan_result_messages(result));
    fputs(smemplan_result_output(result), stdout);
    return 0;
}
"""
LAYOUT = """{"targets": ["H100"], "block": 96, "grid": 1000,
             "buffers": [{"name": "a", "type": "char", "count": 1.5e4}]}"""


@needs("localedef")
class Locale(CliTest):
    def test_numbers_are_read_and_written_as_in_the_c_locale(self):
        if not Path("/usr/share/i18n/locales/de_DE").exists():
            self.skipTest("needs the locales package")
        run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.dir / "de_DE")
        source, program = self.dir / self.write(PROGRAM, "use.c"), self.dir / "use"
        library = BINARY.parent / "lib/libsmemplan.a"
        run("cc", "-Iinclude", source, library, "-lcjson", "-o", program)
        layout = self.dir / self.write(LAYOUT)
        done = run(program, layout, env={"LOCPATH": str(self.dir), "LC_ALL": "de_DE"})
        self.assertEqual(done.stderr, "0,5")  # The caller's locale is back, and nothing is wrong.
        self.assertEqual(json.loads(done.stdout), self.answer("plan", layout))
