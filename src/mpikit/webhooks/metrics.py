"""The webhooks' Prometheus metrics. Their names and labels are a public interface."""

from prometheus_client import Counter, Gauge, Histogram

REQUESTS = Counter("mpikit_webhook_requests", "Requests answered", ["webhook", "result"])
SECONDS = Histogram("mpikit_webhook_request_seconds", "Time to answer a request", ["webhook"])
REFUSALS = Counter("mpikit_webhook_refusals", "Writes refused, under each of their rules", ["rule"])
STAND_INS = Counter("mpikit_webhook_stand_ins", "Jobs shown with an empty spec after a fault")
CERTIFICATE_EXPIRY = Gauge(
    "mpikit_webhook_certificate_expiry_timestamp_seconds", "When the certificate in use ends"
)
