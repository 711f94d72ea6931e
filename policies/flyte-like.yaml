# yaml-language-server: $schema=../schemas/policy.json
# Flyte's way: a main container that says nothing gets the default as request and limit,
# and whatever is above the max is lowered to it. Each clamp is still reported.
version: 1
onExceed: clamp
missingLimit: request
defaults:
  requests: {cpu: 1, memory: 1Gi}
max: {cpu: 32, memory: 256Gi, ephemeral-storage: 200Gi, nvidia.com/gpu: 8}
