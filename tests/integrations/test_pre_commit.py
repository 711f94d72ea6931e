import re
import shlex

import pytest
import yaml

from tests.support.shared import ROOT

HOOKS = {
    each["id"]: each for each in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())
}
TYPO = ("slotsPerWorker", "slotsPerWoker")


def verdicts(output):
    lines = (line for line in output.splitlines() if line.startswith("mpikit") and "...." in line)
    return {line.partition("...")[0]: line.rpartition(".")[2] for line in lines}


def test_try_repo_runs_every_hook(project):
    project.edit("jobs/train.yaml", "Policy: Running", "Policy: running")
    line = project.edit("jobs/train.yaml", *TYPO)
    project.commit()
    done = project.run(f"pre-commit try-repo {project.copy_of_mpikit()} --all-files")

    assert verdicts(done.stdout) == {hook["name"]: "Failed" for hook in HOOKS.values()}, done.stdout
    said = dict(part.split("\n", 1) for part in done.stdout.split("- hook id: ")[1:])
    assert f"jobs/train.yaml:{line}:3: error[unknown-field]" in said["mpikit-lint"]
    assert "files were modified by this hook" in said["mpikit-fix"]
    assert "base/job.yaml" in said["mpikit-migrate-check"]
    assert project.output("git diff --name-only") == "jobs/train.yaml\n"
    assert "Policy: Running" in project.read("jobs/train.yaml")


def test_the_recipe_passes_sound_jobs_and_stops_one_that_breaks_the_policy(project):
    project.follow("pre-commit")
    mpikit = project.copy_of_mpikit()
    project.edit(".pre-commit-config.yaml", "https://github.com/OWNER/mpikit", str(mpikit))
    # Installing is slow, and try-repo has shown that it works.
    project.edit(".pre-commit-config.yaml", "args:", "language: system\n        args:")
    project.commit()
    assert verdicts(project.output("pre-commit run --all-files")) == {"mpikit lint": "Passed"}

    line = project.edit("base/job.yaml", "gpus: 16", "gpus: 64")
    done = project.run("git add -A; pre-commit run")
    assert done.returncode == 1
    assert f"base/job.yaml:{line}:" in done.stdout


def test_the_hook_reads_every_file_that_lint_reads(project):
    project.follow("pre-commit")
    mpikit = project.copy_of_mpikit()
    project.edit(".pre-commit-config.yaml", "https://github.com/OWNER/mpikit", str(mpikit))
    project.edit(".pre-commit-config.yaml", "args:", "language: system\n        args:")
    job = project.read("jobs/train.yaml").replace(*TYPO)
    hosts = {"job.yaml-template": "{}", "job": "{}", "a.sh": "cat <<A\n{}A", "a.md": "```\n{}```"}
    for name, host in hosts.items():
        project.write(name, host.format(job))
    project.commit()
    said = project.run("pre-commit run --all-files").stdout
    assert set(re.findall(r"(?m)^(\S+?):.*unknown-field", said)) == set(hosts)


@pytest.mark.parametrize("hook", HOOKS)
def test_files_that_hold_no_job_pass(project, hook):
    files = {
        "empty.yaml": "",
        "tsconfig.json": '{"strict": true, /* a comment */}',
        "mkdocs.yml": "emoji: !!python/name:material.extensions.emoji.to_svg\n",
        "chart/templates/pod.yaml": "{{- if .Values.pod }}\nkind: Pod\n{{- end }}\n",
        "README.md": "# Kubeflow: [the MPIJob\n",
        "with space.yaml": "kind: Pod\n",
    }
    for file, text in files.items():
        project.write(file, text)
    done = project.run(f"{HOOKS[hook]['entry']} {shlex.join(files)}")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("hook", HOOKS)
def test_excludes_apply_to_the_files_that_a_hook_is_given(project, hook):
    project.edit("jobs/train.yaml", *TYPO)
    script = f"{HOOKS[hook]['entry']} jobs/train.yaml base/job.yaml"
    project.write(".mpikit.yaml", "version: 1\nexclude: [jobs/, base/]\n")
    assert project.run(script).returncode == 0
    project.write(".mpikit.yaml", "version: 1\n")
    assert project.run(script).returncode == 1


def test_args_choose_another_shape_to_migrate_to(project):
    entry = HOOKS["mpikit-migrate-check"]["entry"]
    assert project.run(f"{entry} base/job.yaml").returncode == 1
    assert project.run(f"{entry} --to v1alpha1 base/job.yaml").returncode == 0
