"""Runs the command that the environment variable HEXACT names."""

import json
import os
import subprocess
import unittest

HEXACT = os.environ["HEXACT"]
SANITIZED = "HEXACT_SANITIZED" in os.environ  # cpu is then twenty times slower


def run(*arguments, **environment):
    return subprocess.run(
        [HEXACT, *map(str, arguments)],
        env={**os.environ, **environment},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def figures(record):
    return {key: value for key, value in record.items() if key != "backend" and not key.endswith("_seconds")}


def reject_constant(name):
    raise ValueError(f"{name} is not JSON")


class CommandTest(unittest.TestCase):
    def records(self, *arguments, status=0, **environment):
        done = run(*arguments, "--json", **environment)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(done.stderr != "", status != 0, done.stderr)
        return [json.loads(line, parse_constant=reject_constant) for line in done.stdout.splitlines()]

    def record(self, *arguments, **options):
        (only,) = self.records(*arguments, **options)
        return only

    def warned(self, *arguments):
        """The report of a solve that succeeds, and whose warnings are all that it has on standard error."""
        done = run("solve", *arguments, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        result = json.loads(done.stdout)
        self.assertEqual(done.stderr, "".join(f"hexact: warning: {text}\n" for text in result["warnings"]))
        return result

    def assert_close(self, value, expected, relative):
        self.assertAlmostEqual(value, expected, delta=relative * abs(expected))

    def assert_refused(self, arguments, cause, **environment):
        with self.subTest(arguments=arguments):
            done = run(*arguments, **environment)
            self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
            self.assertIn(cause, done.stderr)
