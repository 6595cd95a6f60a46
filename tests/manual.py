"""The pages of the manual, and the means to follow a tutorial as its reader does."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


class Page:
    def __init__(self, name):
        self.path = ROOT / name
        self.text = self.path.read_text(encoding="utf-8")
        self.blocks = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", self.text)  # (language, code)

    def code(self, language):
        return [code for its_language, code in self.blocks if its_language == language]


class Reader:
    """Works in a folder that stands for the top of the source tree."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "examples").symlink_to(ROOT / "examples")

    def shell(self, command):
        return subprocess.check_output(["sh", "-ec", command], cwd=self.folder, encoding="utf-8")

    def follow(self, page):
        """Saves each program under the name in its first line, and runs each command.

        Yields each block of `output` with what the last command printed.
        """
        for language, code in page.blocks:
            if language in ("c", "python"):
                (self.folder / code.split()[1]).write_text(code, encoding="utf-8")
            elif language == "sh":
                printed = self.shell(code)
            elif language == "output":
                yield code, printed
