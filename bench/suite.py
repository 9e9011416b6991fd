"""Suite files: one `name: command` to a line, where $SUITE is the file's folder.

Lines named `setup` are shell commands that run first, with no preload. A line named
`packages` lists the Debian packages that the suite needs.
"""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from string import Template

FOLDER = Path(__file__).resolve().parent
DEFAULT_NAMES = ["patterns", "programs"]


def call_common(*command: str, **variables: str) -> None:
    """Calls a function of scripts/common.sh."""
    common = FOLDER.parent / "scripts/common.sh"
    shell = ["bash", "-ec", 'source "$1"; "${@:2}"', "bench", str(common)]
    subprocess.run([*shell, *command], env=os.environ | variables, check=True)


@dataclass
class Suite:
    path: Path
    packages: list[str]
    setup: list[str]
    workloads: dict[str, list[str]]

    def prepare(self, scratch: Path) -> None:
        call_common("install_packages", *self.packages)
        environment = os.environ | {"SUITE": str(self.path.parent)}
        for command in self.setup:
            subprocess.run(command, shell=True, cwd=scratch, env=environment, check=True)


def builtin_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.suite"))


def read_suite(name: str) -> Suite:
    """Takes the name of a built-in suite, or a path."""
    path = FOLDER / f"{name}.suite" if name in builtin_names() else Path(name).resolve()
    suite = Suite(path, [], [], {})
    for line in path.read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        workload, command = line.split(": ", 1)
        if workload == "setup":
            suite.setup.append(command)
        elif workload == "packages":
            suite.packages += command.split()
        else:
            suite.workloads[workload] = [
                Template(word).safe_substitute(SUITE=path.parent) for word in shlex.split(command)
            ]
    return suite
