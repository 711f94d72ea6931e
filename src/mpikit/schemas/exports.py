"""The schema files that editors, check-jsonschema and kubeconform read."""

import json

from mpikit.model.fields import Object
from mpikit.model.shape import GROUP, KIND, VERSIONS, Shape
from mpikit.schemas.publishing import schema_for, schema_for_version


def exported_files() -> dict[str, str]:
    """Return each file's text by its path: one for each shape, and kubeconform's catalogue."""
    by_shape = {f"{shape}.json": schema_for(shape) for shape in Shape}
    by_version = {
        f"{GROUP}/{KIND.lower()}_{version}.json": schema_for_version(version)
        for version in VERSIONS
    }
    return {path: schema_text(schema) for path, schema in (by_shape | by_version).items()}


def schema_text(schema: Object) -> str:
    return json.dumps(schema, indent=2) + "\n"
