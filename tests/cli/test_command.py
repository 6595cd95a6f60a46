"""What the subcommands share, and hexact info."""

import os
import pty
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from command import HEXACT, CommandTest, run

ROOT = Path(__file__).resolve().parents[2]


class Usage(CommandTest):
    def test_help_lists_each_command_and_the_manual_has_each_option(self):
        overview = run("--help")
        self.assertEqual(overview.returncode, 0)
        commands = re.findall(r"^  (\w+) ", overview.stdout, re.MULTILINE)
        self.assertLessEqual({"info", "solve", "bench"}, set(commands))
        manual = (ROOT / "docs/command.md").read_text(encoding="utf-8")
        for command in commands:
            done = run(command, "--help")
            self.assertEqual(done.returncode, 0)
            self.assertIn(f"Usage: hexact {command}", done.stdout)
            for option in re.findall(r"--[a-z-]+", done.stdout):
                self.assertIn(option, manual)

    def test_misuse(self):
        self.assert_refused([], "Usage")
        self.assert_refused(["slove"], "'slove'")
        self.assert_refused(["info", "--jason"], "--jason")
        self.assert_refused(["info", "ref"], "cannot read ref")

    def test_unknown_back_end(self):
        self.assert_refused(["solve", "box:2"], "abacus", HEXACT_BACKEND="abacus")
        self.assert_refused(["bench", "dot"], "abacus", HEXACT_BACKEND="abacus")


class Info(CommandTest):
    def test_each_back_end_works_or_says_why_not(self):
        lines = self.records("info")
        self.assertIn(("ref", True), [(line["backend"], line["available"]) for line in lines])
        expected = self.record("solve", "kershaw:2:0.5", HEXACT_BACKEND="ref")
        for line in lines:
            name = line["backend"]
            self.assertEqual(line["reason"] == "", line["available"])
            self.assertIn(line["reason"] or line["description"], run("info").stdout)
            if not line["available"]:
                self.assert_refused(["solve", "box:2"], line["reason"], HEXACT_BACKEND=name)
                continue
            result = self.record("solve", "kershaw:2:0.5", HEXACT_BACKEND=name)
            self.assertEqual(result["backend"], name)
            for key in ("volume", "iterations", "residual", "integral", "digest"):
                self.assertEqual(result[key], expected[key], f"{key} on {name}")

    def test_versions(self):
        line = self.records("info")[0]
        self.assertEqual(run("--version").stdout, f"hexact {line['version']}\n")
        self.assertIn(f"arithmetic version {line['arithmetic_version']}", run("info").stdout)


class Output(CommandTest):
    def test_any_file_name_is_valid_json(self):
        name = 'a "b"\\\n\t\x7f é \U0001f9ca '
        invalid = b"\xff\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82"
        with tempfile.TemporaryDirectory() as folder:
            path = os.fsdecode(f"{folder}/{name}".encode() + invalid)
            shutil.copy(ROOT / "examples/meshes/elbow.msh", path)
            result = self.record("solve", path, "--degree", 1)
        self.assertEqual(result["mesh"], f"{folder}/{name}" + "\ufffd" * len(invalid))

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run(
                [HEXACT, "solve", "box:2"], stdout=full, stderr=subprocess.PIPE, check=False
            )
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"cannot write", done.stderr)

    def test_progress_goes_to_a_terminal_and_changes_nothing(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        done = subprocess.run(
            [HEXACT, "solve", "box:3x3"], stdout=subprocess.PIPE, stderr=terminal, check=True
        )
        shown = b""
        os.write(terminal, b"END")
        while not shown.endswith(b"END"):
            shown += os.read(screen, 4096)
        self.assertIn(b"iteration 0", shown)
        self.assertIn(self.record("solve", "box:3x3")["digest"], done.stdout.decode())


if __name__ == "__main__":
    unittest.main()
