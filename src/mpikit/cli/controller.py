"""Run MPIJobs on a cluster, with the resources that the policy gives them.

It runs the jobs whose runPolicy.managedBy is mpikit/controller, which upstream's operator
skips. Credentials come from KUBECONFIG, or else from the pod's service account.
"""

import argparse

from mpikit.cli.cluster_flags import add_claim_option, add_cluster_options, dns_name, rendering_from
from mpikit.cli.options import add_settings_options, positive_integer
from mpikit.cli.output import Status
from mpikit.cli.serving import add_serving_options, needing_controller_extra

EXAMPLE = "mpikit controller --policy policy.yaml --claim-unmanaged"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--policy", metavar="FILE", help="the platform's defaults and bounds, reloaded on change"
    )
    add_claim_option(parser)
    parser.add_argument(
        "--namespace", type=dns_name, metavar="NS", help="run only this namespace's jobs"
    )
    parser.add_argument(
        "--leader-elect", action="store_true", help="act only while holding a Lease, for replicas"
    )
    parser.add_argument(
        "--lease-seconds",
        type=_lease_duration,
        default=15,
        metavar="N",
        help="how long replicas wait for a silent leader (default: %(default)s)",
    )
    no_effect = "The cluster stores jobs as v2beta1, so these flags change nothing here."
    add_settings_options(parser.add_argument_group("jobs of old versions", no_effect))
    add_cluster_options(parser)
    add_serving_options(parser)


def run(arguments: argparse.Namespace) -> int:
    with needing_controller_extra():
        from mpikit.controller.logs import configure_logging
        from mpikit.controller.loop import Remit
        from mpikit.controller.service import Controller, ControllerOptions
        from mpikit.controller.stopping import stop_signal

    options = ControllerOptions(
        Remit(arguments.namespace, arguments.claim_unmanaged),
        rendering_from(arguments),
        policy_file=arguments.policy,
        lease_seconds=arguments.lease_seconds if arguments.leader_elect else None,
        health_address=arguments.health_address,
    )
    with stop_signal() as stopping:
        controller = Controller(options)
        configure_logging(arguments.log_level)
        controller.run(stopping)
    return Status.FINE


def _lease_duration(text: str) -> int:
    if (seconds := positive_integer(text)) < 3:
        raise argparse.ArgumentTypeError("a lease of less than 3 seconds leaves no time to act")
    return seconds
