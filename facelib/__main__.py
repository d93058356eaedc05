"""The command line: python -m facelib reproduce | data | lab | report."""

import argparse
import ast
import io
import signal
import sys
from pathlib import Path
from typing import Any

from facelib import _paths

INTERRUPTED_STATUS = 128 + signal.SIGINT


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m facelib")
    commands = parser.add_subparsers(dest="command", required=True)

    reproduce = commands.add_parser("reproduce", help="run the notebooks and write their results")
    reproduce.add_argument(
        "--data", metavar="NAME_OR_DIR", help="one named set, or a directory of your photos"
    )
    reproduce.add_argument(
        "--only", nargs="+", action="extend", default=[], metavar="NN", help="these notebooks"
    )
    reproduce.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a notebook parameter to a Python literal, or else to a string",
    )
    reproduce.add_argument(
        "--out", type=Path, metavar="DIR", help="write the results and notebooks here"
    )
    reproduce.add_argument(
        "-j",
        "--jobs",
        type=int,
        metavar="N",
        help="run up to N notebooks at a time (default: half the cores, and at least 2)",
    )

    commands.add_parser("data", help="download Yale B, London and Yale A")
    commands.add_parser(
        "lab", help="open copies of the notebooks in JupyterLab, which gets any other options"
    )

    report = commands.add_parser("report", help="build the study as HTML pages")
    report.add_argument(
        "--notebooks", type=Path, default=_paths.NOTEBOOKS, metavar="DIR", help="read from here"
    )
    report.add_argument(
        "--out", type=Path, default="build/report", metavar="DIR", help="default: %(default)s"
    )
    return parser


def _parse_literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError:
        return text


def _run_command(arguments: list[str] | None) -> None:
    parser = _build_parser()
    options, extra_arguments = parser.parse_known_args(arguments)
    if extra_arguments and options.command != "lab":
        parser.error(f"unrecognised arguments: {' '.join(extra_arguments)}")
    # Each command imports its own modules, so that --help responds immediately.
    match options.command:
        case "reproduce":
            from facelib.commands.reproduce import reproduce

            parameter_texts = dict(options.parameter)
            source = parameter_texts.pop("data", options.data)
            if options.data not in (None, source):
                parser.error(f"--data {options.data} and -p data {source} disagree")
            overrides = {name: _parse_literal(text) for name, text in parameter_texts.items()}
            reproduce(source, options.only, overrides, options.out, options.jobs)
        case "data":
            from facelib.data.sources import NAMED_SETS, download_set

            for name in NAMED_SETS:
                download_set(name)
                print(f"{name} is available")
        case "lab":
            from facelib.commands.lab import run_lab

            run_lab(extra_arguments)
        case "report":
            from facelib.commands.report import build_report

            print(f"Open {build_report(options.notebooks, options.out)}")


def main(arguments: list[str] | None = None) -> int:
    """Run a command.

    Parameters
    ----------
    arguments : list of str, default=None
        The command line. By default, `sys.argv`.

    Returns
    -------
    status : int
        The exit status.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a printed character.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run_command(arguments)
    except (ValueError, OSError, RuntimeError) as error:
        print(f"facelib: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("facelib: interrupted; finished notebooks keep their results", file=sys.stderr)
        return INTERRUPTED_STATUS
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up as after Ctrl-C.
    sys.exit(main())
