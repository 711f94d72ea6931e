"""Small manifests that the tests of convert and migrate share."""

V1ALPHA1 = """\
# yaml-language-server: $schema=../schemas/v1alpha1.json
apiVersion: kubeflow.org/v1alpha1
kind: MPIJob
metadata: {name: train}
spec:
    # Two whole nodes.
    gpus: 16
    gpusPerNode: 8  # as in the large pool

    # The same pod everywhere.
    template:
        spec:
            containers:
                - name: train
                  image: ${IMAGE}  # set by CI
                  # Only the launcher runs this.
                  command: ["mpirun", "train"]
                  resources:
                      limits: {memory: 1Gi, cpu: 0.5}
"""

V1 = """\
apiVersion: kubeflow.org/v1
kind: MPIJob
metadata:
  name: tune
spec:
  slotsPerWorker: 2
  cleanPodPolicy: Running  # free the nodes
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
          - name: main
            image: tune:1
            command: [mpirun, tune]
    Worker:
      replicas: 4
      template:
        spec:
          containers:
          - name: main
            image: tune:1
"""

CURRENT = V1.replace("/v1", "/v2beta1").replace("  cleanPodPolicy: Running  # free the nodes\n", "")
INVALID = V1.replace("replicas: 4", "replica: 4").replace("name: tune", "name: typo")
OTHER = "apiVersion:   v1  # odd spacing\nkind: ConfigMap\nmetadata: {name: 'notes'}\n"
TEMPLATE = V1.replace("name: tune", "name: <%= name %>") + "<% end %>\n"
