"""Say whether each job fits a cluster, and if not, why.

A job's pods are judged as Kueue, the API server and the scheduler would judge them:

  fits      all its pods are admitted and placed now
  may-fit   that depends on the order in which they are placed
  later     only when other work leaves
  never     not on these nodes, quotas and queues
  unknown   it rests on something that mpikit does not model, which it names
"""

import argparse
import sys

from mpikit.cli.options import (
    add_format_option,
    add_job_options,
    add_override_option,
    add_policy_options,
    add_variable_options,
    configuration_from,
    inputs_from,
)
from mpikit.cli.output import Status, emit, tell, wants_color
from mpikit.fitting.objects import KINDS
from mpikit.fitting.snapshot import Snapshot
from mpikit.fitting.verdicts import Verdict
from mpikit.model.errors import MpikitError
from mpikit.model.wording import counted
from mpikit.operations.fit import fit_files
from mpikit.operations.resolve import resolve_file
from mpikit.operations.snapshots.listing import Get, list_cluster
from mpikit.operations.snapshots.reading import read_snapshot
from mpikit.operations.snapshots.saving import check_snapshot_path, save_snapshot
from mpikit.reporting.fit import format_fitting

EXAMPLE = """
mpikit fit job.yaml --cluster cluster.json
kubectl get mpijob train -o yaml | mpikit fit --live -
mpikit fit --live --save cluster.json
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="jobs: files, folders, or - for stdin"
    )
    group = parser.add_argument_group("the cluster")
    group.add_argument(
        "--cluster",
        action="append",
        default=[],
        metavar="FILE",
        help="kubectl's YAML or JSON, manifests, or a saved snapshot; may be repeated",
    )
    group.add_argument("--live", action="store_true", help="read the current kubeconfig context")
    group.add_argument("--save", metavar="FILE", help="write a snapshot with only what fit needs")
    group = parser.add_argument_group("report")
    add_format_option(group)
    group.add_argument(
        "--fail-on",
        dest="failing_verdict",
        choices=[each.value for each in Verdict if each is not Verdict.FITS],
        default=Verdict.NEVER,
        metavar="VERDICT",
        help="exit 1 on this verdict and those before it: never (default), later, may-fit, unknown",
    )
    add_override_option(parser)
    add_policy_options(parser)
    add_variable_options(parser)
    add_job_options(parser)


def run(arguments: argparse.Namespace) -> int:
    _check(arguments)
    configuration = configuration_from(arguments)._replace(overrides=arguments.set)
    get, namespace = _connect() if arguments.live else (None, None)
    namespace = configuration.settings.namespace or namespace
    configuration = configuration._replace(
        settings=configuration.settings._replace(namespace=namespace)
    )
    inputs = inputs_from(arguments.paths, configuration)
    files = [resolve_file(each.read(), configuration) for each in inputs]
    namespaces = {namespace, *(job.namespace for file in files for job in file.jobs)}
    listed = list_cluster(get, sorted(filter(None, namespaces))) if get else None
    snapshot = read_snapshot(arguments.cluster, listed)
    _tell_forbidden(snapshot)
    if arguments.save:
        save_snapshot(snapshot, arguments.save)
        tell(f"Saved {counted(sum(1 for _ in snapshot), 'object')} in {arguments.save}.")
    if not arguments.paths:
        return Status.FINE
    fitting = fit_files(files, configuration, snapshot, Verdict(arguments.failing_verdict))
    emit(format_fitting(arguments.format, fitting, wants_color(sys.stdout)))
    return Status.FINDINGS if fitting.report().failed else Status.FINE


def _check(arguments: argparse.Namespace) -> None:
    if not (arguments.cluster or arguments.live):
        raise MpikitError("fit needs a cluster: add --cluster FILE, or --live")
    if "-" in arguments.cluster:
        raise MpikitError("stdin is for jobs; give --cluster a file, or <(kubectl get ...)")
    if arguments.save == "-":
        raise MpikitError("stdout is for the report; give --save a file")
    if not (arguments.paths or arguments.save):
        raise MpikitError("name the jobs to judge, or add --save FILE to keep only the snapshot")
    if arguments.save:
        check_snapshot_path(arguments.save)


def _connect() -> tuple[Get, str]:
    from mpikit.cli.serving import needing_controller_extra

    with needing_controller_extra():
        from mpikit.cli.live import LiveCluster
    cluster = LiveCluster()
    return cluster.get, cluster.namespace


def _tell_forbidden(snapshot: Snapshot) -> None:
    if plurals := [kind.plural for kind in KINDS.values() if kind.name in snapshot.forbidden]:
        tell(f"Not allowed to list, across the cluster: {', '.join(plurals)}.")
