"""Building a kustomization."""

import json
import os
import shutil
import tempfile
from functools import cache

from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, exists, value_at, without
from mpikit.model.finding import Location
from mpikit.sources.blanks import Blanks
from mpikit.sources.building.kustomize_trace import KustomizeTrace
from mpikit.sources.building.programs import missing, output_of
from mpikit.sources.kustomizations import (
    KUSTOMIZATION_NAMES,
    documents_of,
    kustomization_in,
    kustomizations_under,
    read_patches,
)
from mpikit.sources.nesting import Nest
from mpikit.sources.reading import read_output
from mpikit.sources.source import Source, SourceFile
from mpikit.text.file import TextFile
from mpikit.text.stream import read_stream

_ORIGIN_AT = ("metadata", "annotations", "config.kubernetes.io/origin")


def build_kustomization(folder: str, blanks: Blanks | None = None) -> SourceFile:
    """Run `kustomize build`, or else `kubectl kustomize`. Raises MpikitError if that fails."""
    kustomization = kustomization_in(folder)
    if kustomization is None:
        raise MpikitError(f"{folder}: there is no kustomization.yaml to render")
    with tempfile.TemporaryDirectory() as wrapper:
        # Only a kustomization can ask where each object came from, so ours wraps the user's.
        way = os.path.relpath(os.path.realpath(folder), os.path.realpath(wrapper))
        content = {"resources": [way], "buildMetadata": ["originAnnotations"]}
        with open(os.path.join(wrapper, KUSTOMIZATION_NAMES[0]), "w", encoding="utf-8") as stream:
            json.dump(content, stream, ensure_ascii=False)
        text = output_of([*builder(folder), wrapper], folder)
    start = Location.of_line(kustomization)
    file = read_output(TextFile(folder, text), blanks)
    documents = file.documents or read_stream(file.content).documents
    patches = [
        patch
        for each in kustomizations_under(kustomization)
        for patch in reversed(read_patches(each))
    ]
    read = cache(documents_of)
    jobs = []
    for job in file.sources:
        built = documents[job.document].data
        trace = KustomizeTrace(built, read(_resource_file(built, folder, way)), patches, start)
        jobs.append(_traced(job, trace))
    return Nest(file, lambda *_: start).relocated()._replace(sources=jobs)


def builder(folder: str) -> list[str]:
    """Neither command runs a plugin, a function or Helm unless a flag tells it to."""
    for program, verb in (("kustomize", "build"), ("kubectl", "kustomize")):
        if path := shutil.which(program):
            return [path, verb]
    raise missing("kustomize or kubectl", folder)


def _resource_file(built: Json, folder: str, way: str) -> str:
    """Return the local file that the origin annotation names, if it names one."""
    annotation = str(value_at(built, _ORIGIN_AT, ""))
    origins = [each.data for each in read_stream(TextFile("", annotation)).documents]
    path = value_at(origins, (0, "path"))
    if not isinstance(path, str) or exists(origins, (0, "repo")):
        return ""
    wrapper = os.path.join(os.sep, *["wrapper"] * len(way))  # Deep enough for every `..`.
    relative = os.path.relpath(os.path.join(wrapper, path), os.path.join(wrapper, way))
    return os.path.normpath(os.path.join(folder, relative))


def _traced(job: Source, trace: KustomizeTrace) -> Source:
    """A path in a job that a string holds does not exist, and so leads to that string."""
    data = without(job.manifest, _ORIGIN_AT)
    if data is not job.manifest and not data["metadata"]["annotations"]:
        data = without(data, _ORIGIN_AT[:-1])
    return job._replace(manifest=data, places=trace, places_prefix=job.prefix)
