#!/bin/sh
# A tour of mpikit on the files in this folder. It writes nothing.
set -eu
cd "$(dirname "$0")"
export MPIKIT_NO_CACHE=1

# show STATUS COMMAND: print a command, run it, and stop unless it exits with STATUS.
show() {
  printf '$ %s\n' "$2"
  status=0
  sh -c "$2" 2>&1 || status=$?
  [ "$status" -eq "$1" ] || { echo "expected exit status $1, found $status" >&2; exit 1; }
  echo
}

echo '# 1. Lint finds what a schema check cannot.'
show 1 'mpikit lint --select ranks-exceed-slots,implausible-quantity faulty.yaml'

echo '# 2. It reads a chart as it stands, without Helm or values.'
show 0 'mpikit lint chart'

echo '# 3. Migrate edits the template itself, and says what is left to review.'
show 1 'mpikit migrate --to v2beta1 --v1-operator mpi-operator --diff chart'

echo '# 4. A conversion there and back loses nothing, not even a comment.'
show 0 'mpikit convert --to v1alpha2 jobs/resnet.yaml 2>/dev/null | mpikit convert --to v1alpha1 - | diff -s jobs/resnet.yaml -'

echo "# 5. Resolve says what a job gets under the platform's policy."
show 0 'mpikit resolve --policy policy.yaml jobs/resnet.yaml'

echo '# 6. Fit says why a valid job would wait for ever on a small cluster, and what would run.'
show 1 'mpikit fit too-big.yaml --cluster cluster.yaml'
show 0 'mpikit fit too-big.yaml --cluster cluster.yaml --set Worker.requests.cpu=95'
