import base64
import json
import subprocess

import pytest
import yaml
from cryptography import x509
from cryptography.x509.verification import PolicyBuilder, Store

from mpikit import __version__
from mpikit.cli.parser import build_parser
from mpikit.model.shape import VERSIONS
from tests.support.cluster import find_program
from tests.support.command import mpikit
from tests.support.installed import named, printed
from tests.support.shared import ROOT

EVERYTHING = ("admission", "conversion", "controller", "--units-per-node=8")
POLICY = ROOT / "policies" / "minimal.yaml"
CALLERS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
CRD = "CustomResourceDefinition"


def client_configs(objects):
    configs = [named(objects, kind)["webhooks"][0]["clientConfig"] for kind in CALLERS]
    return [*configs, named(objects, CRD)["spec"]["conversion"]["webhook"]["clientConfig"]]


def test_everything(snapshot, tmp_path):
    (tmp_path / "policy.yaml").write_text("# Ours.\nversion: 1\n")
    flags = ("--cert-manager", "--image=example.com/mpikit:1", f"--policy={tmp_path}/policy.yaml")
    objects = printed(*EVERYTHING, *flags, "--claim-unmanaged")
    versions = named(objects, CRD)["spec"]["versions"]

    assert {each["name"] for each in versions if each.pop("schema")} == set(VERSIONS)
    assert yaml.safe_dump_all(json.loads(json.dumps(objects)), sort_keys=False) == snapshot


@pytest.mark.parametrize(
    ("part", "components"),
    [
        ("admission", {"webhook", "admission"}),
        ("conversion", {"webhook", "crd", "users"}),
        ("controller", {"controller"}),
    ],
)
def test_a_part_brings_only_its_own(part, components):
    flags = ["--units-per-node=8"] if part == "conversion" else []
    objects = printed(part, "--namespace=kubeflow", *flags)

    assert {o["metadata"]["labels"]["app.kubernetes.io/component"] for o in objects} == components
    assert {o["metadata"].get("namespace") for o in objects} <= {"kubeflow", None}


def test_the_deployments_pass_on_their_flags():
    flags = ("--gang-scheduling=volcano", "--cluster-domain=c.local", "--v1-operator=mpi-operator")
    objects = printed(*EVERYTHING, *flags, f"--policy={POLICY}")

    webhook, controller = (
        build_parser().parse_args(o["spec"]["template"]["spec"]["containers"][0]["args"])
        for o in objects
        if o["kind"] == "Deployment"
    )

    assert (webhook.units_per_node, webhook.v1_operator) == (8, "mpi-operator")
    assert (controller.gang_scheduling, controller.cluster_domain) == ("volcano", "c.local")
    assert "podgroups" in str(named(objects, "ClusterRole", "mpikit-controller"))
    assert named(objects, "ConfigMap")["data"] == {"policy.yaml": POLICY.read_text()}


@pytest.mark.parametrize("host", ["mpikit-webhook.ops.svc", "hooks.example.com"])
def test_the_generated_certificate_is_trusted_for_each_name(host):
    objects = printed(*EVERYTHING, "--namespace=ops", "--webhook-url=https://hooks.example.com/")

    def certificate(text):
        return x509.load_pem_x509_certificate(base64.b64decode(text))

    (bundle,) = {config["caBundle"] for config in client_configs(objects)}
    trusting = PolicyBuilder().store(Store([certificate(bundle)]))
    served = certificate(named(objects, "Secret")["data"]["tls.crt"])
    assert len(trusting.build_server_verifier(x509.DNSName(host)).verify(served, [])) == 2
    assert client_configs(objects)[0]["url"] == "https://hooks.example.com/mutate"


def test_a_new_certificate_restarts_the_pods():
    def stamp():
        template = named(printed("admission"), "Deployment")["spec"]["template"]
        return template["metadata"]["annotations"]["mpikit/authority"]

    assert stamp() != stamp()
    assert stamp().startswith("version=1, ")


def test_a_policy_in_any_encoding_arrives_as_text(tmp_path):
    text = "# Größe\r\nversion: 1\r\n"
    (tmp_path / "policy.yaml").write_bytes(text.encode("utf-16"))

    objects = printed("controller", f"--policy={tmp_path}/policy.yaml")

    assert named(objects, "ConfigMap")["data"] == {"policy.yaml": text}


@pytest.mark.skipif(not find_program("kustomize"), reason="kustomize is not on PATH")
def test_kustomize_builds_it(tmp_path):
    (tmp_path / "mpikit.yaml").write_text(mpikit("install", *EVERYTHING).stdout)
    images = [{"name": "mpikit", "newName": "example.com/mpikit"}]
    kustomization = {"resources": ["mpikit.yaml"], "images": images}
    (tmp_path / "kustomization.yaml").write_text(json.dumps(kustomization))

    built = subprocess.check_output([find_program("kustomize"), "build", tmp_path], text=True)

    assert built.count(f"image: example.com/mpikit:{__version__}") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "required: PART"),
        (("webhooks",), "invalid choice"),
        (("conversion",), "pass --units-per-node"),
        (("admission", "--claim-unmanaged"), "no effect without the part controller"),
        (("controller", "--cert-manager"), "no effect without the part admission or conversion"),
        (("admission", "--policy=missing.yaml"), "missing.yaml"),
        (("admission", f"--policy={ROOT}/examples/faulty.yaml"), "not a policy"),
        (("admission", "--webhook-url=http://example.com"), "expected https://"),
        (("admission", "--webhook-url=https://example.com:port"), "expected https://"),
        (("admission", "--webhook-url=https://example.com:99999"), "expected https://"),
        (("admission", "--namespace=a.b"), "no dot"),
        (("admission", "--image=two words"), "expected REGISTRY/NAME:TAG"),
    ],
)
def test_a_mistake_prints_no_manifest(arguments, message):
    outcome = mpikit("install", *arguments)

    assert (outcome.status, outcome.stdout) == (2, "")
    assert message in outcome.stderr


def test_the_notes_say_what_to_do_next(snapshot):
    assert mpikit("install", "conversion", "controller", "--units-per-node=8").stderr == snapshot
