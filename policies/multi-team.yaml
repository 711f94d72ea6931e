# yaml-language-server: $schema=../schemas/policy.json
# Research, production and a sandbox share nodes of 8 GPUs, 96 cores and 1.5Ti.
# The rules need mpikit's `cel` extra.
version: 1
processing: {resource: nvidia.com/gpu, unitsPerNode: 8}

# A CPU limit throttles ranks that poll; a missing memory limit endangers the neighbours.
missingLimit: {cpu: unset, memory: request}
containerDefaults:
  requests: {cpu: 100m, memory: 256Mi}
defaults:
  requests: {cpu: 8, memory: 32Gi}
max: {cpu: 90, memory: 512Gi, nvidia.com/gpu: 8, vpc.amazonaws.com/efa: 4}
jobMax: {workers: 8, nvidia.com/gpu: 32}

scopes:
- name: launchers
  match: {roles: [Launcher]}
  defaults:
    requests: {cpu: 1, memory: 2Gi}
  max: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 0}

- name: research
  match: {namespaces: [research-*], roles: [Worker]}
  max: {memory: 1Ti}
  jobMax: {workers: 16, nvidia.com/gpu: 128}

- name: production
  match: {namespaces: [prod-training], roles: [Worker]}
  max: {memory: 1400Gi}
  jobMax: {workers: 64, nvidia.com/gpu: 512}

# People learn here, so a value that is too high is lowered and not refused.
- name: sandbox
  match: {namespaces: [sandbox, sandbox-*]}
  onExceed: clamp
  max: {cpu: 8, memory: 32Gi}
  jobMax: {workers: 2, nvidia.com/gpu: 2}

# Authors choose their labels, so a scope like this one can only tighten.
- name: debug
  match: {labels: {purpose: debug}}
  jobMax: {workers: 2}

rules:
- name: team-label
  require: has(job.labels.team)
  message: every job names its team in metadata.labels, for the bill
- name: pinned-images
  require: job.containers.all(c, c.image.matches(':[^/]+$') && !c.image.endsWith(':latest'))
  severity: warning
  message: an image without a fixed tag can differ between workers
- name: large-jobs-end
  require: >-
    job.total.limits[?'nvidia.com/gpu'].orValue(0.0) <= 32.0
    || has(job.runPolicy.activeDeadlineSeconds)
  message: a job of more than 32 GPUs sets activeDeadlineSeconds
