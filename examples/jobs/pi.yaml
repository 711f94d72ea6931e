# A job of today's version, with nothing wrong.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: pi
  namespace: research
spec:
  slotsPerWorker: 2
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
          - name: launcher
            image: example.com/pi:1.4
            command: [mpirun, --allow-run-as-root, -np, "4", /opt/pi]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
          - name: worker
            image: example.com/pi:1.4
            resources:
              requests:
                cpu: 2
