import re

from mpikit.policies import parse_policy
from mpikit.policies.document import PolicyDocument
from mpikit.policies.view import FIELDS
from tests.resolver.jobs import GPU, container, manifest, resolved
from tests.support.shared import ROOT

REFERENCE = (ROOT / "docs" / "policy.md").read_text(encoding="utf-8")


def test_every_policy_in_the_reference_admits_a_fitting_job():
    main = container(limits={GPU: 8, "memory": "64Gi"}, image="registry.example.com/train:1")
    pod = {"containers": [main]}
    job = manifest(pod, pod, namespace="research-a", labels={"team": "vision"})
    examples = re.findall(r"```yaml\n(.*?)```", REFERENCE, re.DOTALL)
    assert examples
    for example in examples:
        assert resolved(job, parse_policy("example", example.encode())).findings == ()


def test_the_reference_names_every_key_and_every_field_of_the_view():
    keys = [field.alias for field in PolicyDocument.model_fields.values()]
    assert [name for name in (*keys, *FIELDS) if f"`{name}" not in REFERENCE] == []
