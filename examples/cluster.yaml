# A small cluster for `mpikit fit`: three GPU nodes, one of them in use, and one node without GPUs.
apiVersion: v1
kind: Namespace
metadata: {name: research}
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: gpu-1}
  spec: &tainted
    taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
  status: &large
    allocatable: {cpu: 95690m, memory: 1100Gi, nvidia.com/gpu: "8", pods: "110"}
- {apiVersion: v1, kind: Node, metadata: {name: gpu-2}, spec: *tainted, status: *large}
- {apiVersion: v1, kind: Node, metadata: {name: gpu-3}, spec: *tainted, status: *large}
- apiVersion: v1
  kind: Node
  metadata: {name: cpu-1}
  status:
    allocatable: {cpu: 7910m, memory: 30Gi, pods: "110"}
---
apiVersion: v1
kind: Pod
metadata: {name: notebook, namespace: vision}
spec:
  nodeName: gpu-3
  containers:
  - name: notebook
    resources:
      limits: {nvidia.com/gpu: "2"}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: gpus, namespace: research}
spec:
  hard: {requests.nvidia.com/gpu: "24"}
