apiVersion: kubeflow.org/v1
kind: MPIJob
metadata:
  name: {{ .Release.Name }}
spec:
  slotsPerWorker: 4
  {{- if .Values.cleanUp }}
  cleanPodPolicy: {{ .Values.cleanUp }}  # frees the nodes
  {{- end }}
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
          - name: launcher
            image: {{ .Values.image }}
            command: [mpirun, --allow-run-as-root, python, train.py]
            resources:
              {{- toYaml .Values.launcherResources | nindent 14 }}
    Worker:
      replicas: {{ .Values.workers }}
      template:
        spec:
          containers:
          - name: worker
            image: {{ .Values.image }}
            resources:
              limits:
                nvidia.com/gpu: 4
