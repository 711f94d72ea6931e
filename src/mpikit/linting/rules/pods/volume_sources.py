"""What Kubernetes asks of each kind of volume that is in use today."""

from collections.abc import Iterable, Iterator

from mpikit.linting.rule import Problem
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import (
    Check,
    at_most_one,
    between,
    each,
    exactly_one,
    exclusive,
    needs,
    never,
    record,
    repeats,
    text,
)
from mpikit.linting.rules.pods.downward import field_reference, resource_reference
from mpikit.linting.rules.pods.metadata import TEMPLATE_METADATA
from mpikit.linting.rules.pods.selectors import LABEL_SELECTOR
from mpikit.model.edit import Fix, Set
from mpikit.model.fields import FieldPath, Json, Object, value_at
from mpikit.model.quantity import Quantity

_MAX_MODE = 0o777
_ABSOLUTE = formats.Format("an absolute path", "start it with '/'", lambda path: path[:1] == "/")
_DRIVER = formats.DNS_NAME._replace(
    accepts=lambda name: len(name) <= 63 and formats.DNS_NAME.accepts(name.lower())
)


def _mode(mode: Json, at: FieldPath) -> Iterator[Problem]:
    if isinstance(mode, int) and not 0 <= mode <= _MAX_MODE:
        digits = str(mode)
        if len(digits) == 3 and not digits.strip("01234567"):
            meant = int(digits, 8)
            message = f"the mode {mode} is read as a decimal number, and is above 0777"
            hint = f"write 0{digits}, or {meant} in JSON"
            yield Problem(at, message, hint, fix=Fix((Set(at, meant),), safe=True))
        else:
            yield Problem(at, f"{mode} is not a file mode", "use one from 0 to 0777")


def _not_negative(size: Json, at: FieldPath) -> Iterator[Problem]:
    if (amount := Quantity.parse_or_none(size)) and amount.nanos < 0:
        yield Problem(at, f"a volume cannot hold {amount}", "use a size of 0 or more")


def _claimed_storage(spec: Object, at: FieldPath) -> Iterator[Problem]:
    path = ("resources", "requests", "storage")
    amount = Quantity.parse_or_none(value_at(spec, path))
    if amount is None or amount.nanos <= 0:
        hint = "set resources.requests.storage to a size such as 100Gi"
        yield Problem(at + path, "the claim asks for no storage", hint)
    modes = spec.get("accessModes", ())
    if "ReadWriteOncePod" in modes and len(set(modes)) > 1:
        message = "ReadWriteOncePod cannot go with another access mode"
        yield Problem((*at, "accessModes"), message, "keep one", on_key=True)


def _data_source(source: Object, at: FieldPath) -> Iterator[Problem]:
    yield from record(needs("name", "kind"), apiGroup=text(formats.DNS_NAME))(source, at)
    if not source.get("apiGroup") and source.get("kind") not in (None, "", "PersistentVolumeClaim"):
        hint = "add apiGroup, such as snapshot.storage.k8s.io"
        yield Problem((*at, "apiGroup"), f"the kind {source['kind']} needs its apiGroup", hint)


def _one_data_source(spec: Object, at: FieldPath) -> Iterator[Problem]:
    old, new = spec.get("dataSource"), spec.get("dataSourceRef")
    if old and new and any(old.get(key) != new.get(key) for key in ("apiGroup", "kind", "name")):
        yield from exclusive(("dataSourceRef", "dataSource"), at)


def _projected_paths(sources: list[Object], at: FieldPath) -> Iterable[Problem]:
    return repeats(
        ((*at, index, kind, "items", position, "path"), item.get("path"))
        for index, source in enumerate(sources)
        for kind in ("secret", "configMap", "downwardAPI")
        for position, item in enumerate(value_at(source, (kind, "items"), ()))
    )


_FILE = text(formats.FILE_PATH)
_KEYS = each(record(needs("key", "path"), path=_FILE, mode=_mode))
_POD_FILES = each(
    record(
        needs("path"),
        exactly_one("fieldRef", "resourceFieldRef"),
        path=_FILE,
        mode=_mode,
        fieldRef=field_reference(
            [f"metadata.{key}" for key in ("name", "namespace", "uid", "labels", "annotations")]
        ),
        resourceFieldRef=record(needs("containerName"), resource_reference),
    )
)
_PROJECTION = record(
    at_most_one("secret", "configMap", "downwardAPI", "serviceAccountToken"),
    secret=record(needs("name"), items=_KEYS),
    configMap=record(needs("name"), items=_KEYS),
    downwardAPI=record(items=_POD_FILES),
    serviceAccountToken=record(needs("path"), path=_FILE, expirationSeconds=between(600, 2**32)),
)
_NOT_FOR_A_CLAIM = never("cannot be set here: a claim's template has only labels and annotations")
_CLAIM_TEMPLATE = record(
    metadata=record(
        TEMPLATE_METADATA,
        name=_NOT_FOR_A_CLAIM,
        namespace=_NOT_FOR_A_CLAIM,
        finalizers=_NOT_FOR_A_CLAIM,
    ),
    spec=record(
        needs("accessModes"),
        _claimed_storage,
        _one_data_source,
        storageClassName=text(formats.DNS_NAME),
        volumeAttributesClassName=text(formats.DNS_NAME),
        selector=LABEL_SELECTOR,
        dataSource=_data_source,
        dataSourceRef=_data_source,
    ),
)


def _claim_template(source: Object, at: FieldPath) -> Iterable[Problem]:
    if "volumeClaimTemplate" not in source:
        return needs("volumeClaimTemplate")(source, at)
    return _CLAIM_TEMPLATE(source["volumeClaimTemplate"], (*at, "volumeClaimTemplate"))


SOURCES: dict[str, Check] = {
    "configMap": record(needs("name"), defaultMode=_mode, items=_KEYS),
    "csi": record(
        needs("driver"),
        driver=text(_DRIVER),
        nodePublishSecretRef=record(needs("name"), name=text(formats.DNS_NAME)),
    ),
    "downwardAPI": record(defaultMode=_mode, items=_POD_FILES),
    "emptyDir": record(sizeLimit=_not_negative),
    "ephemeral": _claim_template,
    "hostPath": record(needs("path"), path=text(formats.PLAIN_PATH)),
    "image": needs("reference"),
    "nfs": record(needs("server", "path"), path=text(_ABSOLUTE)),
    "persistentVolumeClaim": needs("claimName"),
    "projected": record(defaultMode=_mode, sources=each(_PROJECTION, _projected_paths)),
    "secret": record(needs("secretName"), defaultMode=_mode, items=_KEYS),
}
