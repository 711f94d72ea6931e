# Lint finds nothing wrong with this job, and in cluster.yaml it would wait for ever.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: climate
  namespace: research
spec:
  slotsPerWorker: 8
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
          - name: launcher
            image: example.com/climate:3.0
            command: [mpirun, --allow-run-as-root, /opt/simulate]
    Worker:
      replicas: 2
      template:
        spec:
          tolerations:
          - {key: nvidia.com/gpu, operator: Exists}
          containers:
          - name: worker
            image: example.com/climate:3.0
            resources:
              requests:
                cpu: 96
              limits:
                nvidia.com/gpu: 8
            volumeMounts:
            - {name: shm, mountPath: /dev/shm}
          volumes:
          - {name: shm, emptyDir: {medium: Memory}}
