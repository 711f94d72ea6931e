# Helm 4 takes a post-renderer only as a plugin. This one runs the mpikit that is on PATH.
apiVersion: v1
name: mpikit
version: 1.0.0
type: postrenderer/v1
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: sh
      args: ["${HELM_PLUGIN_DIR}/post-render.sh"]
    - os: windows
      command: mpikit
      args: [post-render]
