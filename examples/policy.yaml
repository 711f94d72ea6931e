version: 1
processing: {resource: nvidia.com/gpu, unitsPerNode: 8}
defaults:
  requests: {cpu: "1", memory: 4Gi}
max: {cpu: "64", memory: 512Gi, nvidia.com/gpu: 8}
jobMax: {workers: 16, nvidia.com/gpu: 64}
