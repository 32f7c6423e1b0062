"""Does to a kernel's source what `simulate --emit-layout` tells a user to do."""

import re


def ported(source, advice):
    """The source with the advised lines in place of its __shared__ declarations."""
    header = re.search(r'include "(.*?)"', advice)[1]
    lines = "".join(re.findall(r"^  (?:auto |\w+_SMEM_DECLARE).*\n", advice, re.M))
    names = "|".join(re.findall(r"^  auto [&*](\w+)", advice, re.M))
    declaration = re.compile(rf"^ *(extern )?__shared__ .*\b({names})\b.*\n", re.M)
    first = declaration.search(source).start()
    return f'#include "{header}"\n{source[:first]}{lines}{declaration.sub("", source[first:])}'
