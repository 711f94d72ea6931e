"""What Kubernetes asks of the volumes of its built-in storage plugins, which CSI has replaced."""

from collections.abc import Iterable, Iterator

from mpikit.linting.rule import Problem
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import (
    Check,
    between,
    entries,
    exactly_one,
    needs,
    record,
    resting_on,
    text,
)
from mpikit.model.fields import FieldPath, Object

_OPTION = formats.Format(
    "a key that a driver may take",
    "kubernetes.io and k8s.io are reserved",
    formats.matching(r"(?i)(?!([^/]*\.)?(kubernetes|k8s)\.io(/|$)).*", 4096),
)
_DATASET = formats.Format("a dataset's name", "remove the '/'", lambda name: "/" not in name)
_REGISTRY = formats.Format(
    "a registry",
    "write HOST:PORT, with commas between several",
    lambda hosts: all(":" in host for host in hosts.split(",")),
)
_ISCSI_NAME = formats.Format(
    "an iSCSI name",
    "write one such as iqn.2030-01.com.example:disk",
    formats.matching(
        r"(?=iqn).*iqn\.\d{4}-\d{2}\.[-.A-Za-z0-9]+:[^,;*&$|\s]+"
        r"|eui.[A-Za-z0-9]{16}|naa.[A-Za-z0-9]{32}",
        4096,
    ),
)
_BYTE = between(0, 255)
_NAMED = record(needs("name"))


def _azure_disk(source: Object, at: FieldPath) -> Iterable[Problem]:
    start = "/subscriptions/" if source.get("kind") == "Managed" else "https://"
    form = formats.Format(
        "a URI of this kind of disk", f"start it with {start}", lambda uri: uri.startswith(start)
    )
    return resting_on((*at, "kind"), text(form)(source.get("diskURI"), (*at, "diskURI")))


def _fibre_channel(source: Object, at: FieldPath) -> Iterator[Problem]:
    if source.get("targetWWNs"):
        yield from (
            _BYTE(source["lun"], (*at, "lun")) if "lun" in source else needs("lun")(source, at)
        )


def _chap_secret(source: Object, at: FieldPath) -> Iterator[Problem]:
    uses_chap = True in (source.get("chapAuthDiscovery"), source.get("chapAuthSession"))
    if uses_chap and "secretRef" not in source:
        yield from needs("secretRef")(source, at)


PLUGINS: dict[str, Check] = {
    "awsElasticBlockStore": record(needs("volumeID"), partition=_BYTE),
    "azureDisk": record(needs("diskName", "diskURI"), _azure_disk),
    "azureFile": needs("secretName", "shareName"),
    "cephfs": needs("monitors"),
    "cinder": record(needs("volumeID"), secretRef=_NAMED),
    "fc": record(exactly_one("targetWWNs", "wwids"), _fibre_channel),
    "flexVolume": record(needs("driver"), options=entries(_OPTION)),
    "flocker": record(exactly_one("datasetName", "datasetUUID"), datasetName=text(_DATASET)),
    "gcePersistentDisk": record(needs("pdName"), partition=_BYTE),
    "gitRepo": record(needs("repository"), directory=text(formats.INNER_PATH)),
    "glusterfs": needs("endpoints", "path"),
    "iscsi": record(
        needs("targetPortal", "iqn"),
        _chap_secret,
        iqn=text(_ISCSI_NAME),
        initiatorName=text(_ISCSI_NAME, or_empty=False),
        lun=_BYTE,
    ),
    "photonPersistentDisk": needs("pdID"),
    "portworxVolume": needs("volumeID"),
    "quobyte": record(needs("registry", "volume"), registry=text(_REGISTRY)),
    "rbd": needs("monitors", "image"),
    "scaleIO": needs("gateway", "system", "volumeName"),
    "storageos": record(
        needs("volumeName"),
        volumeName=text(formats.DNS_LABEL),
        volumeNamespace=text(formats.DNS_LABEL),
        secretRef=_NAMED,
    ),
    "vsphereVolume": needs("volumePath"),
}
