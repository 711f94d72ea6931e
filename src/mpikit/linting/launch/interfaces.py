"""The lists of network interfaces that MPI and the collective libraries take."""

from enum import Enum, auto
from typing import NamedTuple

from mpikit.linting.launch.rank_settings import INTERFACE_OPTION, Setting


class Syntax(Enum):
    NCCL = auto()
    """Beginnings of names; after `=`, whole names; after `^`, exclusions."""
    INCLUDED = auto()
    EXCLUDED = auto()
    EXCLUDED_BESIDE_LOOPBACK = auto()
    """The program passes over the loopback by itself."""


LISTS = {
    **dict.fromkeys(("NCCL_SOCKET_IFNAME", "HCCL_SOCKET_IFNAME"), Syntax.NCCL),
    **dict.fromkeys(
        (
            *("GLOO_SOCKET_IFNAME", "TP_SOCKET_IFNAME", "HOROVOD_GLOO_IFACE", INTERFACE_OPTION),
            *("I_MPI_HYDRA_IFACE", "HYDRA_IFACE", "FI_TCP_IFACE", "FI_SOCKETS_IFACE"),
            *("btl_tcp_if_include", "oob_tcp_if_include", "prte_if_include", "UCX_NET_DEVICES"),
        ),
        Syntax.INCLUDED,
    ),
    "btl_tcp_if_exclude": Syntax.EXCLUDED,
    **dict.fromkeys(("oob_tcp_if_exclude", "prte_if_exclude"), Syntax.EXCLUDED_BESIDE_LOOPBACK),
}


class Interfaces(NamedTuple):
    syntax: Syntax
    entries: list[str]
    excludes: bool
    by_prefix: bool

    def allows(self, interface: str) -> bool | None:
        """None where the list names a subnet, which the interface may be in."""
        for entry in self.entries:
            if interface.startswith(entry) if self.by_prefix else interface == entry:
                return not self.excludes
        has_subnet = interface != "lo" and any("/" in entry for entry in self.entries)
        return None if has_subnet else self.excludes

    @property
    def may_pick_loopback(self) -> bool:
        if self.syntax is Syntax.INCLUDED:  # Beside another interface, it is a last resort.
            return self.entries == ["lo"]
        return self.syntax is not Syntax.EXCLUDED_BESIDE_LOOPBACK and bool(self.allows("lo"))


def interfaces_in(setting: Setting) -> Interfaces | None:
    """Return the list that a setting is, if it is one."""
    syntax, text = LISTS.get(setting.name), setting.value
    if syntax is None or not text or text.isupper() or "<" in text:  # A marker for sed.
        return None
    if setting.name == "UCX_NET_DEVICES" and (text == "all" or ":" in text or "^" in text):
        return None  # `mlx5_0:1` is an adapter's port.
    excludes, by_prefix = syntax not in (Syntax.NCCL, Syntax.INCLUDED), False
    if syntax is Syntax.NCCL:
        excludes, text = text.startswith("^"), text.removeprefix("^")
        by_prefix, text = not text.startswith("="), text.removeprefix("=")
    entries = [entry.strip() for entry in text.split(",") if entry.strip()]
    entries = ["lo" if entry.startswith("127.") else entry for entry in entries]
    return Interfaces(syntax, entries, excludes, by_prefix)
