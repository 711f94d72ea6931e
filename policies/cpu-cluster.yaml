# yaml-language-server: $schema=../schemas/policy.json
# For nodes of 64 cores and no GPUs. Every limit equals its request, so pods are
# Guaranteed, which the kubelet's static CPU manager needs in order to pin ranks to cores.
version: 1
processing: {resource: cpu, unitsPerNode: 62}  # Two cores stay with the system.
containerDefaults:
  requests: {cpu: 100m, memory: 128Mi}
defaults:
  requests: {cpu: 1, memory: 2Gi}
maxRatio: {cpu: 1, memory: 1}
max: {cpu: 62, memory: 240Gi, nvidia.com/gpu: 0}
jobMax: {workers: 64}
