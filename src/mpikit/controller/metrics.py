"""The controller's Prometheus metrics. Their names and labels are a public interface."""

from prometheus_client import Counter, Gauge, Histogram

API_REQUESTS = Counter(
    "mpikit_api_requests", "Requests that the API server answered", ["method", "code"]
)
LISTS = Counter("mpikit_controller_lists", "Times that a kind was listed afresh", ["kind"])
SYNCS = Counter("mpikit_controller_syncs", "Times that a job was reconciled", ["result"])
SYNC_SECONDS = Histogram("mpikit_controller_sync_seconds", "Time to reconcile one job")
QUEUE_DEPTH = Gauge("mpikit_controller_queue_depth", "Jobs that are due to be reconciled")
JOBS = Gauge("mpikit_controller_jobs", "Jobs that this replica runs", ["state"])
LEADER = Gauge("mpikit_controller_leader", "1 while this replica acts, 0 while it stands by")
