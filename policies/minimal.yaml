# yaml-language-server: $schema=../schemas/policy.json
# A first policy for a cluster of 8-GPU nodes. It changes no job, and refuses only
# one that no node could hold or that would take more than 16 nodes.
version: 1
processing: {resource: nvidia.com/gpu, unitsPerNode: 8}
max: {nvidia.com/gpu: 8}
jobMax: {workers: 16}
