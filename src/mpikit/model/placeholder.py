"""Values that envsubst, kustomize or a workflow engine fills in after mpikit has read the job."""

import re
from typing import TypeAlias

from mpikit.model.fields import Json

Placeholder: TypeAlias = str
"""The text, such as `${WORKERS}`, that stands where a number or a boolean will be."""

# ${VAR}, $(VAR) and $VAR; and the {{parameters}} of a job that another object embeds.
_PLACEHOLDER = r"\$\{[^{}]+\}|\$\([A-Za-z_][\w.-]*\)|\$[A-Za-z_]|\{\{[^{}]+\}\}"


def has_placeholder(value: Json) -> bool:
    may_have = isinstance(value, str) and ("$" in value or "{{" in value)
    return may_have and re.search(_PLACEHOLDER, value) is not None
