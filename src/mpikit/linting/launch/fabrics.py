"""The settings that commit a job to a fast network."""

from collections.abc import Mapping

from mpikit.linting.launch.rank_settings import Setting

EFA, INFINIBAND = "EFA", "InfiniBand"

_PROVIDERS = {"efa": EFA, "verbs": INFINIBAND, "mlx": INFINIBAND}
_ADAPTERS = dict.fromkeys(("mlx", "ibp", "roce", "irdma", "bnxt_re", "ionic"), INFINIBAND)
CHOICES: Mapping[str, Mapping[str, str]] = {
    **dict.fromkeys(("FI_PROVIDER", "I_MPI_OFI_PROVIDER"), _PROVIDERS),
    **dict.fromkeys(("mtl_ofi_provider_include", "opal_common_ofi_provider_include"), _PROVIDERS),
    **dict.fromkeys(("NCCL_IB_HCA", "UCX_NET_DEVICES", "btl_openib_if_include"), _ADAPTERS),
    "NCCL_NET": {"ib": INFINIBAND},
    "UCX_TLS": dict.fromkeys(("rc", "ud", "dc", "ib"), INFINIBAND),
    "btl": {"openib": INFINIBAND},
}
"""For each setting, the fabric that an entry of its list means, by the entry's beginning."""

_NO_NETWORKS = (
    *("self", "sm", "shm", "mm", "vader", "posix", "sysv", "cma", "knem", "xpmem"),
    *("cuda", "rocm", "gdr", "ofi_"),
)
"""Transports within one node, and libfabric's layers over another provider."""


def chosen_fabric(settings: Mapping[str, Setting]) -> tuple[str, Setting] | None:
    """Return the first fabric to which a setting leaves no alternative between nodes."""
    values = {name: setting.value.lower() for name, setting in settings.items()}
    is_off = values.get("NCCL_IB_DISABLE") == "1" or values.get("NCCL_NET") == "socket"
    for name, setting in settings.items():
        if name not in CHOICES or (is_off and name == "NCCL_IB_HCA"):
            continue
        entries = values[name].lstrip("=").replace(";", ",").split(",")
        fabrics = {_fabric(name, each) for each in entries if not each.startswith(_NO_NETWORKS)}
        if len(fabrics) == 1 and (fabric := fabrics.pop()):
            return fabric, setting
    return None


def _fabric(name: str, entry: str) -> str | None:
    fabrics = (fabric for start, fabric in CHOICES[name].items() if entry.startswith(start))
    return next(fabrics, None)
