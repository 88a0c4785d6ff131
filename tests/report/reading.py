"""Using a page as its reader would."""

import html
import re
import subprocess


def rerun(page, command):
    """Run the page's commands. A real shell reads them, and hands each one's words back to this process."""
    script = html.unescape(re.search(r'<pre id="commands">(.*?)</pre>', page, re.DOTALL)[1])
    echo = "gwaspath() { printf '%s\\0' \"$@\"; echo; }\n"
    words = subprocess.run(["sh", "-ec", echo + script], capture_output=True, text=True, check=True).stdout
    for line in words.splitlines():
        command(*line.split("\0")[:-1])


def ready(tab):
    """Wait until the page has unpacked its drivers and genes."""
    tab.wait_for_selector("main:not([aria-busy])")
    return tab


def names(tab, table=".pathways"):
    """The rows that a table shows."""
    return tab.locator(f"{table} tbody td.name > :first-child").all_text_contents()
