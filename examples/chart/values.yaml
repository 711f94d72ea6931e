image: example.com/bert:3.0
workers: 2
cleanUp: Running
launcherResources:
  limits: {cpu: 1, memory: 2Gi}
