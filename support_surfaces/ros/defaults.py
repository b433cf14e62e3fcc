"""Prints a node's parameter file with every default: `python -m support_surfaces.ros.defaults surface_node`."""

import json
import sys
import textwrap

from support_surfaces.core.settings import describe
from support_surfaces.ros.settings import GROUPS


def parameter_file(node: str) -> str:
    lines = [f"# Every parameter of {node}, at its default. Copy what you change into a file for params_file:=FILE."]
    lines += ["/**:", "  ros__parameters:"]
    for declared in (one for group in GROUPS[node] for one in describe(group)):
        allowed = declared.span or ", ".join(declared.choices)
        comment = declared.help + (f" ({allowed})" if allowed else "")
        lines += textwrap.wrap(comment, 120, initial_indent="    # ", subsequent_indent="    # ")
        lines.append(f"    {declared.name}: {json.dumps(declared.default)}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(parameter_file(sys.argv[1]), end="")
