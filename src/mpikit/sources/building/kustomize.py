"""Building a kustomization."""

import json
import os
import shutil
import tempfile
from functools import cache

from mpikit.model.errors import MpikitError
from mpikit.model.fields import Json, exists, value_at, without
from mpikit.model.finding import Location, Span
from mpikit.sources.building.kustomize_trace import Trace
from mpikit.sources.building.programs import missing, output_of
from mpikit.sources.kustomizations import (
    KUSTOMIZATION_NAMES,
    documents_of,
    kustomization_in,
    kustomizations_under,
    read_patches,
)
from mpikit.sources.reading import collect
from mpikit.sources.source import Source, SourceFile
from mpikit.text.document import Document
from mpikit.text.file import TextFile
from mpikit.text.stream import parse_stream, read_stream

_ORIGIN_AT = ("metadata", "annotations", "config.kubernetes.io/origin")


def build_kustomization(folder: str) -> SourceFile:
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
        text = output_of([*_builder(folder), wrapper], folder)
    start = Location(kustomization, Span(1, 1, 1, 1))
    file = collect(TextFile(folder, text), parse_stream(text, lambda *_: start))
    patches = [
        patch
        for each in kustomizations_under(kustomization)
        for patch in reversed(read_patches(each))
    ]
    read = cache(documents_of)
    jobs = []
    for job in file.sources:
        built = file.documents[job.document].data
        trace = Trace(built, read(_resource_file(built, folder, way)), patches, start)
        jobs.append(_traced(job, trace, file.documents[job.document]))
    return file._replace(sources=jobs)


def _builder(folder: str) -> list[str]:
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


def _traced(job: Source, trace: Trace, document: Document) -> Source:
    data = without(job.manifest, _ORIGIN_AT)
    if data is not job.manifest and not data["metadata"]["annotations"]:
        data = without(data, _ORIGIN_AT[:-1])
    if job.places is document:
        return job._replace(manifest=data, places=trace)
    return job._replace(places=trace, places_prefix=job.prefix)  # In a string: point at that.
