"""The commands and examples on a page of the manual."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# These fetch or install the project, which tests/end_to_end/test_install.py covers.
SETUP = re.compile(r"(git clone|cd|source|\.|pipx?|uv|python3? -m (venv|pip)|\S+/pip) ")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    """Each command of the page's `sh` blocks, on one line."""
    lines = re.sub(r"\\\n|(?<=\|)\n", " ", "".join(blocks(page, "sh"))).splitlines()
    return [part.strip() for line in lines if shlex.split(line, comments=True) for part in line.split(" && ")]


def shell(command):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout
