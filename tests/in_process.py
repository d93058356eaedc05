"""Executing a notebook's cells in this process, which is faster than starting a kernel."""

from facelib.commands.notebook_io import get_executable_cells, get_tags, read_notebook


def run_cells(path, code_after=None, **parameters):
    """Execute a notebook with `parameters` overridden, and return its global namespace.

    `code_after` maps a substring to code that runs after each code cell that contains it.
    """
    namespace = {}
    for cell in get_executable_cells(read_notebook(path)):
        exec(cell.source, namespace)
        if "parameters" in get_tags(cell):
            namespace.update(parameters)
        for substring, code in (code_after or {}).items():
            if substring in cell.source:
                exec(code, namespace)
    return namespace
