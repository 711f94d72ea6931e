# Each hook runs as one process, so that there is one summary; mpikit spreads large runs itself.
# They take every file, as `mpikit lint .` does: a job may stand in a script, a page or a template.
- id: mpikit-lint
  name: mpikit lint
  description: Find what would make an MPIJob fail.
  entry: mpikit lint
  language: python
  require_serial: true

- id: mpikit-fix
  name: mpikit lint --fix
  description: Apply the fixes that cannot change what an MPIJob means, and report the rest.
  entry: mpikit lint --fix
  language: python
  require_serial: true

- id: mpikit-migrate-check
  name: mpikit migrate --check
  description: Fail if an MPIJob is not v2beta1, or the shape that `--to` names in `args`.
  entry: mpikit migrate --check --to v2beta1
  language: python
  require_serial: true
