"""Host names and name resolution."""

from collections.abc import Iterator

from mpikit.linting.rule import Problem, Tag, rule
from mpikit.linting.rules.pods import formats
from mpikit.linting.rules.pods.checks import each, needs, on_pods, one_of, record, text
from mpikit.linting.rules.pods.submission import keeps_host_name
from mpikit.model.fields import FieldPath, Object, value_at
from mpikit.model.finding import Severity
from mpikit.model.job import Job, Role, RoleName

_MAX_NAMESERVERS = 3
_MAX_SEARCHES = 32
_MAX_SEARCH_CHARACTERS = 2048

_PART = r"_?[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?"
_SEARCH_DOMAIN = formats.DNS_NAME._replace(
    noun="a search domain",
    accepts=formats.matching(rf"\.|(?!.{{253}}[^.]){_PART}(?:\.{_PART})*\.?", 254),
)
_POLICY = one_of("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
_ADDRESS = text(formats.IP_ADDRESS, or_empty=False)


def _few_nameservers(servers: list[str], at: FieldPath) -> Iterator[Problem]:
    if len(servers) > _MAX_NAMESERVERS:
        message = f"a pod can have {_MAX_NAMESERVERS} nameservers, not {len(servers)}"
        yield Problem((*at, _MAX_NAMESERVERS), message, "remove the others")


_POD = record(
    dnsConfig=record(
        nameservers=each(_ADDRESS, _few_nameservers),
        searches=each(text(_SEARCH_DOMAIN, or_empty=False)),
        options=each(record(needs("name"))),
    ),
    hostAliases=each(record(ip=_ADDRESS, hostnames=each(text(formats.DNS_NAME, or_empty=False)))),
)
_HOST_NAME = record(hostname=text(formats.DNS_LABEL), subdomain=text(formats.DNS_LABEL))


@rule(
    "invalid-dns",
    Severity.ERROR,
    about=["dnsConfig", "dnsPolicy", "hostAliases", "hostname", "subdomain"],
    tags=[Tag.POD],
)
def invalid_dns(job: Job) -> Iterator[Problem]:
    """Kubernetes refuses a pod's DNS settings or host aliases.

    A pod has at most 3 nameservers and 32 search domains, of which the v2beta1 operator takes
    one on each worker. `dnsPolicy: None` needs a nameserver.
    """
    yield from on_pods(job, _POD)
    if keeps_host_name(job):
        yield from on_pods(job, _HOST_NAME)
    for role in job.roles:
        if "dnsPolicy" in role.pod or "dnsConfig" in role.pod:
            at = (*role.at, "spec")
            if not (job.uses_ssh and role.pod.get("hostNetwork")):  # Else the operator sets it.
                yield from _policy(role.pod, at)
            yield from _searches(job, role, at)


def _policy(pod: Object, at: FieldPath) -> Iterator[Problem]:
    servers = ("dnsConfig", "nameservers")
    if policy := pod.get("dnsPolicy"):
        yield from _POLICY(policy, (*at, "dnsPolicy"))
    if policy == "None" and not value_at(pod, servers):
        message = "dnsPolicy None leaves the pod with no nameserver"
        hint = "add dnsConfig.nameservers, or remove the policy"
        yield Problem((*at, "dnsPolicy"), message, hint, because=(at + servers,))


def _searches(job: Job, role: Role, at: FieldPath) -> Iterator[Problem]:
    searches, counted = value_at(role.pod, ("dnsConfig", "searches"), []), ""
    if job.uses_ssh and role.name is RoleName.WORKER:
        searches = [*searches, f"{job.name}.{job.namespace or 'x'}.svc.cluster.local"]
        counted = ", with the one that the operator adds"
    if len(searches) > _MAX_SEARCHES or len(" ".join(searches)) > _MAX_SEARCH_CHARACTERS:
        message = f"the {len(searches)} search domains are too many or too long{counted}"
        hint = f"keep to {_MAX_SEARCHES} domains and {_MAX_SEARCH_CHARACTERS} characters"
        yield Problem((*at, "dnsConfig", "searches"), message, hint, on_key=True)
