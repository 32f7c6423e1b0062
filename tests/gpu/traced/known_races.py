"""Races that others' kernels really have, by the PTX ISA. None was seen to do harm."""

# A part of the kernel's name, and operations that the finding names.
KNOWN = (
    # CUTLASS's example 41, and PyTorch's copy of it. A main loop ends with cp.async.wait_group 1,
    # so its last copies, which fill with zeros, are under way when their bytes are used again.
    ("attention_kernel_backward", {"cp.async"}),
    ("fmha_cutlassB", {"cp.async"}),
    # The epilogue reads each row's sum, and with no barrier a thread then stores its own back.
    ("fmha_cutlassF", {"load", "store"}),
    # cuDNN passes the barrier that frees a tile before it waits for the wgmma that reads the tile.
    ("sdpa_sm90_flash_bprop", {"wgmma", "stmatrix"}),
)


def is_known_race(kernel, finding):
    operations = {access["operation"] for access in finding["accesses"]}
    return finding["code"] == "race" and any(
        name in kernel and wanted <= operations for name, wanted in KNOWN
    )
