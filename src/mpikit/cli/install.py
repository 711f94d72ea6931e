"""Print the manifests that a cluster needs, for `kubectl apply --server-side` or kustomize.

parts:
  admission    give jobs the policy's values, and refuse what lint calls an error
  conversion   serve all four apiVersions; this replaces the MPIJob CRD
  controller   run jobs

Nothing is sent to a cluster. Without conversion, the cluster's own MPIJob CRD stays as it is.
"""

import argparse
import re
from collections.abc import Iterator

from mpikit import __version__
from mpikit.cli.cluster_flags import add_claim_option, add_cluster_options, dns_name, rendering_from
from mpikit.cli.options import add_settings_options, settings_from
from mpikit.cli.output import Status, emit, tell
from mpikit.cli.serving import needing_controller_extra
from mpikit.installation.assembly import assemble
from mpikit.installation.plan import OWN_NAMESPACE, InstalledPart, InstallPlan
from mpikit.model.errors import MpikitError
from mpikit.operations.configuring import cluster_configuration
from mpikit.policies import parse_policy
from mpikit.text import read_text
from mpikit.text.dumping import dump_yaml

EXAMPLE = """
mpikit install admission --image IMAGE --policy policy.yaml | kubectl apply --server-side -f -
mpikit install admission conversion controller --image IMAGE --units-per-node 8 --claim-unmanaged
"""

_LOCAL_IMAGE = f"mpikit:{__version__}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "parts",
        nargs="+",
        choices=[part.value for part in InstalledPart],
        metavar="PART",
        help=f"one or more of {', '.join(InstalledPart)}",
    )
    parser.add_argument(
        "--image",
        type=_image,
        default=_LOCAL_IMAGE,
        help="one that you built from mpikit's Dockerfile (default: %(default)s)",
    )
    parser.add_argument(
        "--namespace",
        type=_namespace,
        default=OWN_NAMESPACE,
        metavar="NS",
        help="an existing namespace for mpikit's pods (default: a new one, %(default)s)",
    )
    parser.add_argument("--policy", metavar="FILE", help="the platform's defaults and bounds")
    parser.add_argument(
        "--cert-manager",
        action="store_true",
        help="have cert-manager issue the webhook's certificate, instead of printing a new one",
    )
    parser.add_argument(
        "--webhook-url",
        type=_webhook_url,
        metavar="URL",
        help="where the API server reaches the webhook, if not at its Service",
    )
    add_claim_option(parser)
    add_settings_options(parser.add_argument_group("jobs of old versions"))
    add_cluster_options(parser)


def run(arguments: argparse.Namespace) -> int:
    plan = InstallPlan(
        frozenset(map(InstalledPart, arguments.parts)),
        arguments.image,
        arguments.namespace,
        None if arguments.policy is None else read_text(arguments.policy).text,
        settings_from(arguments),
        arguments.cert_manager,
        arguments.webhook_url,
        arguments.claim_unmanaged,
        rendering_from(arguments),
    )
    _refuse_idle_flags(plan, arguments)
    # The pods would refuse to start with what this refuses.
    policy = None if plan.policy is None else parse_policy(arguments.policy, plan.policy.encode())
    cluster_configuration(plan.settings, policy, InstalledPart.CONVERSION in plan.parts)

    with needing_controller_extra():
        emit("---\n".join(map(dump_yaml, assemble(plan))))
    for note in _notes(plan):
        tell(f"note: {note}")
    return Status.FINE


def _refuse_idle_flags(plan: InstallPlan, arguments: argparse.Namespace) -> None:
    idle: dict[str, tuple[str, ...]] = {}
    if InstalledPart.CONTROLLER not in plan.parts:
        idle["controller"] = ("claim-unmanaged", "gang-scheduling", "cluster-domain")
    if not plan.has_webhook:
        flags = ("cert-manager", "webhook-url", "units-per-node", "v1-operator")
        idle["admission or conversion"] = flags
    for part, flags_of_part in idle.items():
        for flag in flags_of_part:
            if getattr(arguments, flag.replace("-", "_")):
                raise MpikitError(f"--{flag} has no effect without the part {part}")


def _notes(plan: InstallPlan) -> Iterator[str]:
    if plan.image == _LOCAL_IMAGE:
        yield f"no registry has {plan.image}; build the Dockerfile and pass --image"
    if plan.has_webhook and not plan.cert_manager:
        yield "this holds a new private key; to keep it in Git, use --cert-manager instead"
    if InstalledPart.CONVERSION not in plan.parts:
        yield "the cluster needs an MPIJob CRD: upstream's, or that of the part conversion"
        return
    yield "this holds the MPIJob CRD, so `kubectl delete -f` on it would delete every job"
    if InstalledPart.ADMISSION not in plan.parts:
        yield "without admission, an invalid job of an old version is stored with an empty spec"
    if InstalledPart.CONTROLLER in plan.parts and not plan.claim_unmanaged:
        yield "old versions name no manager: without another operator, pass --claim-unmanaged"


def _image(text: str) -> str:
    if not re.fullmatch(r"[\w][\w.:/@\[\]-]*", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"expected REGISTRY/NAME:TAG, found {text!r}")
    return text


def _namespace(text: str) -> str:
    if "." in dns_name(text):
        raise argparse.ArgumentTypeError(f"a namespace has no dot, found {text!r}")
    return text


def _webhook_url(text: str) -> str:
    match = re.fullmatch(r"https://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::(\d{1,5}))?/?", text, re.ASCII)
    if not match or not 0 < int(match[1] or 443) < 2**16:
        raise argparse.ArgumentTypeError(f"expected https://HOST[:PORT], found {text!r}")
    return text.removesuffix("/")
