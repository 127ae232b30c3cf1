"""This module prints a table row by row, as results come."""

from collections.abc import Mapping

from rich.text import Text

from wardsight.cli.console import messages, plain, results


class StreamingTable:
    """A StreamingTable prints its headings with its first row, and each row as it is added.

    widths: each column's width, by heading. The last column is as wide as its text, so that no path is cut.
    """

    def __init__(self, widths: Mapping[str, int]) -> None:
        self._widths = widths
        self._started = False

    def add(self, *cells: str, style: str = "") -> None:
        """Print a row, which has a cell for each column, in a Rich style."""
        if not self._started:
            self._started = True
            self.add(*self._widths, style="bold underline")
        padded = (cell.ljust(width) for cell, width in zip(cells, self._widths.values(), strict=True))
        # On one terminal, rows go through the console that draws the progress bar, to land above it.
        console = messages if results.is_terminal and messages.is_terminal else results
        console.print(Text("  ").join(plain(cell, style) for cell in padded))
