"""lint against the real launchers. MPIKIT_LAUNCH_TRIALS sets the number of jobs for each."""

import os
import re
import shlex
import shutil
import subprocess
from random import Random

import pytest

from mpikit.linting.launch import dialects
from mpikit.linting.launch.placement import host_list
from mpikit.linting.launch.startup import startup_of
from mpikit.model.edit import apply_edits
from tests.support.jobs import MPIRUN, findings, job, loaded
from tests.support.launch_trial import RANK, hosts_of, random_job, ranks_by_host
from tests.support.launchers import LAUNCHERS, launcher_prefix

TRIALS = int(os.environ.get("MPIKIT_LAUNCH_TRIALS", "12"))
VERSIONS = {"openmpi4": (4,), "openmpi5": (5,)}
ABOUT_WASTE = {"workers-without-ranks"}


def expected_ranks(manifest):
    """Return lint's ranks by host, and whether it takes them for a mere lower bound."""
    for placement in startup_of(loaded(manifest)).placements:
        listed = placement.launch.last.get("host")
        hosts = [name for name, _ in host_list(listed)] if listed else hosts_of(manifest)
        shares = {
            host: share for host, share in zip(hosts, placement.shares, strict=False) if share
        }
        is_over = (placement.ranks or 0) > placement.slots and not placement.per_host
        return shares, is_over and placement.launch.dialect is dialects.OPEN_MPI
    return {}, False


@pytest.mark.parametrize("seed", range(TRIALS))
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_verdict_and_the_ranks_on_each_host_are_what_happens(launcher, seed):
    manifest = random_job(Random(f"{launcher} {seed}"), launcher)
    found = findings(manifest, VERSIONS.get(launcher))
    rules = {each.rule for each in found} - ABOUT_WASTE
    ran = ranks_by_host(manifest, launcher)
    call = shlex.join(word.text for word in startup_of(loaded(manifest)).launcher.argv)
    note = f"{call} on {len(hosts_of(manifest))} x {manifest['spec']['slotsPerWorker']}"
    if "hostfile-ignored" in rules:
        assert set(ran) <= {"train-launcher"}, note
        return
    if ran and any("crowds the first worker" in each.message for each in found):
        assert len(ran) == 1, note
        return
    shares, is_lower_bound = expected_ranks(manifest)
    if not ran:
        assert rules or (" : " in call and not shares), note  # Not all of `a : b` is laid out.
    elif rules:  # Unlike 4, release 5 may take -N for a maximum.
        said = {(each.severity, each.rule) for each in found if each.rule in rules}
        assert (launcher, said) == ("openmpi5", {("warning", "ranks-exceed-slots")}), note
    elif is_lower_bound and shares:  # Releases differ on who gets the ranks that are over.
        assert ran.total() == sum(shares.values()), note
        assert max(ran.values()) >= max(shares.values()), note
    elif shares:
        assert dict(ran) == shares, note


@pytest.mark.parametrize("launcher", VERSIONS)
def test_the_fix_for_open_mpi_5_brings_the_ranks_to_the_workers_under_either_release(launcher):
    manifest = job(f"{MPIRUN} {RANK}")
    on_workers = dict.fromkeys(hosts_of(manifest), 2)
    assert (ranks_by_host(manifest, launcher) == on_workers) == (launcher == "openmpi4")
    [finding] = findings(manifest, (5,))
    assert ranks_by_host(apply_edits(manifest, finding.fix.edits).data, launcher) == on_workers


def usage(launcher, *arguments):
    prefix = launcher_prefix(launcher)
    variables = {"PATH": f"{prefix}/bin:{os.defpath}", "I_MPI_ROOT": str(prefix), "HOME": "/"}
    command = [prefix / "bin/mpirun", *arguments]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def test_the_table_of_open_mpi_4_is_its_usage():
    text = usage("openmpi4", "--allow-run-as-root", "--help", "all")
    documented = {
        name.lstrip("-"): values.count("<")
        for names, values in re.findall(r"^ {0,3}(-[\w|-]+)((?: <arg\d>)*)", text, re.MULTILINE)
        for name in names.split("|")
    }
    arities = dialects.OPEN_MPI.arities
    ours = {name: arities[name] for name in arities.keys() - dialects.ONLY_OPEN_MPI_5}
    assert ours == documented | {"h": 0, "help": 0}  # Their topic is optional.


def test_open_mpi_5_has_its_own_options_and_none_of_those_of_4():
    def is_refused(name, arity):
        dashes = "-" if len(name) == 1 else "--"
        return "unrecognized option" in usage("openmpi5", dashes + name, *"a" * arity, "--version")

    assert [name for name, n in dialects.ONLY_OPEN_MPI_5.items() if is_refused(name, n)] == []
    assert [name for name, n in dialects.ONLY_OPEN_MPI_4.items() if not is_refused(name, n)] == []


@pytest.mark.parametrize(
    ("launcher", "dialect"), [("mpich", dialects.MPICH), ("intel", dialects.INTEL_MPI)]
)
def test_the_tables_of_hydra_have_all_of_its_usage(launcher, dialect):
    documented = re.findall(r"(?:^ +|/)-(\w[\w-]*)", usage(launcher, "--help"), re.MULTILINE)
    assert len(documented) > 30
    assert set(documented) <= dialect.arities.keys()


@pytest.mark.skipif(not shutil.which("runuser") or os.geteuid(), reason="needs runuser, and root")
@pytest.mark.parametrize(
    "template",
    [
        *("su -s /bin/sh nobody -c '{}'", "su - nobody -s /bin/sh -c '{}'", "env -i {}"),
        *("su nobody -s /bin/sh -lc '{}'", "su -l -w A,MARK -s /bin/sh nobody --command='{}'"),
        *("runuser -u nobody -- {}", "runuser --login -s /bin/sh nobody -c '{}'"),
    ],
)
def test_a_variable_outlives_a_wrapper_as_lint_says(template):
    command = shlex.split(template.format("/usr/bin/printenv MARK"))
    variables = os.environ | {"MARK": "kept"}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    marked = {"env": [{"name": "MARK", "value": "kept"}]}
    [launch] = startup_of(loaded(job(template.format("mpirun ./p"), launcher=marked))).launches
    assert launch.command.variables.get("MARK", "") == done.stdout.strip()
