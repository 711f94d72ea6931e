"""The flags that say how a cluster runs jobs, for render, controller and install."""

import argparse

from mpikit.pods.blueprint import RenderOptions
from mpikit.pods.names import is_dns_name


def add_cluster_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the cluster")
    group.add_argument(
        "--gang-scheduling",
        type=dns_name,
        metavar="SCHEDULER",
        help="make a PodGroup for each job: volcano, or the name of a scheduler-plugins scheduler",
    )
    group.add_argument(
        "--cluster-domain",
        type=dns_name,
        metavar="DOMAIN",
        help="end the names in the hostfile with this, such as cluster.local",
    )


def add_claim_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--claim-unmanaged",
        action="store_true",
        help="also run jobs that name no manager; only where no other MPIJob operator runs",
    )


def rendering_from(arguments: argparse.Namespace) -> RenderOptions:
    return RenderOptions(arguments.gang_scheduling, arguments.cluster_domain)


def dns_name(text: str) -> str:
    if not is_dns_name(text):
        raise argparse.ArgumentTypeError(f"expected a lowercase DNS name, found {text!r}")
    return text
