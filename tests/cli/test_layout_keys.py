"""The keys by which a layout knows its header and its kernel."""

from support import CliTest

LOG = "".join(
    f"ptxas info    : Compiling entry function '{name}' for 'sm_80'\n"
    f"ptxas info    : Used {registers} registers\n"
    for name, registers in [("light", 32), ("heavy", 200)]
)


def layout(count=64, **keys):
    return {"targets": ["A100"], "buffers": [{"name": "a", "type": "int", "count": count}]} | keys


class Keys(CliTest):
    def test_header_writes_where_the_layout_says(self):
        name = self.write(layout(header="../include/k.h"), "plans/k.smem.json")
        (self.dir / "include").mkdir()
        for flags in (["-o", "-"], ["--trace"]):
            self.assertIn("K_SMEM_BYTES", self.smemplan("header", name, *flags).stdout)
            self.assertFalse((self.dir / "include/k.h").exists())
        self.assertEqual(self.smemplan("header", name).stdout, "")
        self.assertIn(
            "smemplan header ../plans/k.smem.json", (self.dir / "include/k.h").read_text()
        )

    def test_a_path_climbs_out_of_the_folder_that_a_link_leads_to(self):
        self.write(layout(header="../k.h"), "deep/plans/k.smem.json")
        (self.dir / "link").symlink_to("deep/plans")
        self.smemplan("header", "link/k.smem.json")
        self.smemplan("check", "deep/plans")

    def test_header_replaces_no_other_file(self):
        self.write("my kernel", "k.cu")
        self.assertIn("is not a header", self.refused("header", self.write(layout(header="k.cu"))))
        self.assertIn(
            "is not a header",
            self.refused("header", self.write(layout(header="k.smem.json")), "-o", "k.cu"),
        )
        self.refused("header", "k.smem.json", "--force")
        self.assertEqual((self.dir / "k.cu").read_text(), "my kernel")

    def test_check_tests_every_layouts_header(self):
        for name in "ab":
            self.write(layout(header=f"{name}.h"), f"src/{name}.smem.json")
        self.smemplan("header", "src/a.smem.json")
        said = self.smemplan("check", ".", status=1).stdout
        self.assertRegex(said, r"^\S*b.smem.json:\d+:\d+: error: \S*b.h does not exist")
        self.smemplan("header", "src/b.smem.json")
        self.smemplan("check", ".")
        self.write(layout(65, header="a.h"), "src/a.smem.json")
        self.assertRegex(self.smemplan("check", ".", status=1).stdout, "a.h is stale")

    def test_the_keys_make_no_header_stale(self):
        self.smemplan("header", self.write(layout()), "-o", "k.h")
        self.smemplan(
            "check", self.write(layout(header="k.h", kernel="k", source="k.cu", runs=[{}]))
        )

    def test_each_layout_is_held_to_its_own_kernel(self):
        log = "--ptxas", self.write(LOG, "build.log")
        for name in ("heavy", "light"):
            self.write(layout(kernel=name, block=512), f"{name}.smem.json")
        files = self.answer("check", ".", *log, status=1)["files"]
        self.assertEqual([file["ok"] for file in files], [False, True])
        self.smemplan("plan", "light.smem.json", *log)
        self.write(layout(kernel="ligth"), "heavy.smem.json")
        self.assertIn("did you mean 'light'", self.smemplan("check", ".", *log, status=2).stderr)

    def test_bad_keys_are_named_at_their_place(self):
        for keys, words in [
            ({"header": ""}, "path of a file"),
            ({"source": ["k.cu"]}, "must be a string"),
            ({"kernel": ""}, "is empty"),
            ({"runs": {}}, "must be a list"),
            ({"runs": [{"arg": {}}]}, "did you mean 'args'"),
            ({"runs": [{"args": {"n": 1}}]}, "an argument's place"),
            ({"runs": [{"args": {"1": "M"}}]}, "'M'"),
            ({"runs": [{"params": {"M": 1}}]}, "'M'"),
            ({"runs": [{"grid": [1, 1, 1, 1]}]}, "1 to 3 dimensions"),
            ({"runs": [{}] * 257}, "limit of 256"),
        ]:
            said = self.refused("plan", self.write(layout(**keys)))
            self.assertRegex(said, r"^k.smem.json:\d+:\d+: error: ")
            self.assertIn(words, said)
