"""Serve the admission and conversion webhooks, over TLS.

/mutate writes the policy's values into a job, and /validate refuses what lint calls an error.
`mpikit install` prints a Deployment that runs this, and the objects that call it.
"""

import argparse

from mpikit.cli.options import positive_integer
from mpikit.cli.output import Status
from mpikit.cli.serving import add_serving_options, address, needing_controller_extra
from mpikit.model.settings import Settings, V1Operator

EXAMPLE = "mpikit webhook --tls-cert tls.crt --tls-key tls.key --policy policy.yaml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--address",
        type=address,
        default="127.0.0.1:8443",
        metavar="HOST:PORT",
        help="listen here; :8443 is every interface (default: %(default)s)",
    )
    parser.add_argument(
        "--tls-cert", required=True, metavar="FILE", help="a PEM certificate, reloaded on change"
    )
    parser.add_argument("--tls-key", required=True, metavar="FILE", help="its key")
    parser.add_argument(
        "--policy", metavar="FILE", help="the platform's defaults and bounds, reloaded on change"
    )
    parser.add_argument(
        "--conversion",
        action="store_true",
        help="for mpikit's CRD: serve /convert, and hold jobs to the policy as they are stored",
    )
    add_settings_options(parser)
    add_serving_options(parser)


def add_settings_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("jobs of old versions")
    group.add_argument(
        "--units-per-node",
        type=positive_integer,
        metavar="N",
        help="GPUs or other units on a node; conversion needs it, here or in the policy",
    )
    group.add_argument(
        "--v1-operator",
        choices=[operator.value for operator in V1Operator],
        metavar="NAME",
        help=f"whose meaning v1 has: {' or '.join(V1Operator)}",
    )


def settings_from(arguments: argparse.Namespace) -> Settings:
    operator = V1Operator(arguments.v1_operator) if arguments.v1_operator else None
    return Settings(arguments.units_per_node, v1_operator=operator)


def run(arguments: argparse.Namespace) -> int:
    with needing_controller_extra():
        from mpikit.controller.logs import configure_logging
        from mpikit.controller.service import stop_signal
        from mpikit.webhooks.server import WebhookOptions, WebhookServer

    options = WebhookOptions(
        arguments.address,
        arguments.tls_cert,
        arguments.tls_key,
        settings_from(arguments),
        arguments.policy,
        arguments.conversion,
        arguments.health_address,
    )
    with stop_signal() as stopping:
        server = WebhookServer(options)
        configure_logging(arguments.log_level)
        server.run(stopping)
    return Status.FINE
