"""Serve the admission and conversion webhooks, over TLS.

/mutate writes the policy's values into a job, and /validate refuses what lint calls an error.
`mpikit install` prints a Deployment that runs this, and the objects that call it.
"""

import argparse

from mpikit.cli.options import add_settings_options, settings_from
from mpikit.cli.output import Status
from mpikit.cli.serving import add_serving_options, address, needing_controller_extra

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
    add_settings_options(parser.add_argument_group("jobs of old versions"))
    add_serving_options(parser)


def run(arguments: argparse.Namespace) -> int:
    with needing_controller_extra():
        from mpikit.controller.logs import configure_logging
        from mpikit.controller.stopping import stop_signal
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
