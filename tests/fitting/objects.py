"""Small clusters and jobs, written the short way."""

GPU = "nvidia.com/gpu"
HOST = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
JOB_NAME = "training.kubeflow.org/job-name"
ROLE = "training.kubeflow.org/job-role"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
GPU_TAINT = {"key": GPU, "value": "true", "effect": "NoSchedule"}
KUEUE = "kueue.x-k8s.io/v1beta2"
DEVICES = "resource.k8s.io/v1"


def stored(kind, name, namespace=None, api="v1", labels=None, **fields):
    metadata = {"name": name, "labels": labels or {}}
    metadata |= {"namespace": namespace} if namespace else {}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


def node(name, cpu=8, gpus=0, zone=None, labels=None, pods=110, **spec):
    allocatable = {"cpu": str(cpu), "memory": "64Gi", "pods": str(pods)}
    allocatable |= {GPU: str(gpus)} if gpus else {}
    labels = {HOST: name, **({ZONE: zone} if zone else {}), **(labels or {})}
    status = {"allocatable": allocatable, "capacity": allocatable}
    return stored("Node", name, labels=labels, spec=spec, status=status)


def pod_spec(cpu=1, gpus=0, ports=(), **spec):
    resources = {"requests": {"cpu": str(cpu)}, **({"limits": {GPU: gpus}} if gpus else {})}
    container = {"name": "main", "image": "example.com/app:1", "resources": resources}
    return {"containers": [{**container, "ports": list(ports)}], **spec}


def pod(name, on, namespace="team", labels=None, owner=None, **spec):
    made = stored("Pod", name, namespace, labels=labels, spec=pod_spec(nodeName=on, **spec))
    if owner:
        reference = {"apiVersion": "apps/v1", "kind": owner[0], "name": owner[1], "uid": "1"}
        made["metadata"]["ownerReferences"] = [reference]
    return made


def job(workers=2, worker=None, launcher=None, namespace="team", labels=None, **spec):
    roles = {
        "Launcher": {"replicas": 1, "template": {"spec": launcher or pod_spec(cpu=0)}},
        "Worker": {"replicas": workers, "template": {"spec": worker or pod_spec()}},
    }
    spec = {"mpiReplicaSpecs": roles, **spec}
    return stored("MPIJob", "train", namespace, "kubeflow.org/v2beta1", labels, spec=spec)


def term(key, labels, **more):
    return {"topologyKey": key, "labelSelector": {"matchLabels": labels}, **more}


def spread(key, labels, skew=1, **more):
    return {**term(key, labels), "maxSkew": skew, "whenUnsatisfiable": "DoNotSchedule", **more}


def quota(hard, used=None, name="quota", **spec):
    status = {"status": {"hard": hard, "used": used}} if used else {}
    return stored("ResourceQuota", name, "team", spec={"hard": hard, **spec}, **status)
