# Three mistakes, of which a schema check sees one.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: bert
spec:
  slotsPerWorker: 4
  cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
          - name: launcher
            image: example.com/bert:3.0
            command: [mpirun, --allow-run-as-root, -np, "16", python, train.py]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
          - name: worker
            image: example.com/bert:3.0
            resources:
              limits:
                nvidia.com/gpu: 4
                memory: 512m
