# ResNet-50, as it was written for the first operator.
apiVersion: kubeflow.org/v1alpha1
kind: MPIJob
metadata:
  name: resnet
  namespace: research
spec:
  gpus: 16  # two whole nodes
  gpusPerNode: 8
  template:
    spec:
      containers:
      - name: trainer
        image: example.com/resnet:2.1
        command: [mpirun, --allow-run-as-root, python, train.py]
