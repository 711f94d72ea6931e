"""Print the lowest version that we declare of each dependency in the named extras, or `core`."""

import re
import sys
import tomllib
from pathlib import Path


def main():
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = {"core": project["dependencies"], **project["optional-dependencies"]}
    for group in sys.argv[1:]:
        for requirement in groups[group]:
            print(re.sub(r">=([\d.]+).*", r"==\1", requirement))


if __name__ == "__main__":
    main()
