"""Printing Markdown tables one row at a time."""


def print_header(*headings: str) -> None:
    print()
    print_row(*headings)
    print("|---" * len(headings) + "|")


def print_row(*cells: object) -> None:
    text = " | ".join(map(str, cells))
    print(f"| {text} |", flush=True)
