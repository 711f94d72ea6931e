#!/bin/sh
# A tour of mpikit on the files in this folder. It writes nothing.
set -eu
cd "$(dirname "$0")"

# show STATUS COMMAND: print a command, run it, and stop unless it exits with STATUS.
show() {
  printf '\n$ %s\n' "$2"
  status=0
  sh -c "$2" || status=$?
  [ "$status" -eq "$1" ] || { echo "expected exit status $1, found $status" >&2; exit 1; }
}

show 1 'mpikit lint faulty.yaml jobs'
show 0 'mpikit convert --to v1alpha2 jobs/resnet.yaml'
show 0 'mpikit convert --to v1alpha2 jobs/resnet.yaml 2>/dev/null | mpikit convert --to v1alpha1 - | diff -s jobs/resnet.yaml -'
show 1 'mpikit migrate --to v2beta1 --diff jobs'
show 0 'mpikit resolve --policy policy.yaml --explain jobs'
show 1 'mpikit fit too-big.yaml --cluster cluster.yaml'
