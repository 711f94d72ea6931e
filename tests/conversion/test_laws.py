from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpikit.conversion import convert, validate
from mpikit.conversion.leftovers.annotation import without_annotation
from mpikit.model.errors import InvalidJobError
from mpikit.model.fields import exists, leaves, same, with_value
from mpikit.model.shape import Shape, shape_of
from tests.conversion.laws import CHAINS, PAIRS, Journey, visible
from tests.support.published import jsonschema_errors
from tests.support.strategies import SETTINGS, manifests, random_manifest

each_pair = pytest.mark.parametrize(("source", "target"), PAIRS)
each_shape = pytest.mark.parametrize("source", Shape)
seeds = st.integers(0, 2**32).map(Random)


@pytest.mark.parametrize("route", PAIRS, ids=" ".join)
def test_the_six_laws_hold_for_every_pair(route):
    for seed in range(12):
        Journey(route, seed).as_files()
    for seed in range(6):
        Journey(route, seed).in_a_cluster()


@each_shape
def test_the_six_laws_hold_on_every_chain(source):
    for route in CHAINS:
        if route[0] is source:
            Journey(route, 0).as_files()
            if len(route) == 3:
                Journey(route, 0).in_a_cluster()


@pytest.mark.parametrize(
    ("route", "seed"),
    [
        ("v1alpha2 v1alpha1 v1 v2beta1", 6),  # A worker's limit of 0.
        ("v2beta1 v1 v1alpha2-released v1alpha2", 10),  # Arguments that make a command idle.
        ("v1alpha2-released v2beta1 v1alpha1 v1 v1alpha2", 12),  # Roles alike in one shape only.
        ("v1alpha2 v1alpha2-released v1alpha1 v2beta1 v1", 1006),  # The workers' mount spreads.
        ("v1alpha2 v1alpha2-released v2beta1", 18),  # No step has leftovers.
        ("v1alpha1 v2beta1", 546),  # An edit to a list in which the roles differed already.
        ("v1 v2beta1 v1alpha2-released v1alpha2 v1alpha1", 26),  # The workers go, and come again.
        ("v2beta1 v1alpha2-released v1alpha2 v1 v1alpha1", 44),
        ("v2beta1 v1 v1alpha2-released v1alpha2 v1alpha1", 110),  # An entry falls behind the job.
        ("v1alpha2-released v1 v2beta1 v1alpha2 v1alpha1", 114),
        ("v1 v1alpha2-released v1alpha2 v2beta1", 153),
    ],
)
def test_the_six_laws_hold_on_rare_journeys(route, seed):
    for way in (Journey.as_files, Journey.in_a_cluster):
        way(Journey(tuple(map(Shape, route.split())), seed))


@each_pair
@given(data=st.data())
def test_jsonschema_accepts_the_result_with_its_annotation_and_without(source, target, data):
    manifest = data.draw(manifests(source))
    converted = convert(manifest, target, SETTINGS, leftovers=data.draw(st.booleans()))
    assert jsonschema_errors(converted.manifest, target) == []


@each_pair
def test_moves_join_real_places_and_doubts_come_with_advice(source, target):
    for seed in range(5):
        manifest = random_manifest(Random(seed), source)
        conversion = convert(manifest, target, SETTINGS)
        assert all(exists(manifest, move.source) for move in conversion.moves)
        assert all(exists(conversion.manifest, move.target) for move in conversion.moves)
        assert all(note.hint for note in conversion.notes if note.grade != "exact")


@each_shape
@given(data=st.data(), route=st.lists(st.sampled_from(Shape), min_size=2, max_size=3))
def test_retracing_any_route_leads_home(source, data, route):
    manifest = travelled = data.draw(manifests(source))
    route = [shape for shape in dict.fromkeys(route) if shape is not source]
    for shape in [*route, *reversed(route[:-1]), source]:
        travelled = convert(travelled, shape, SETTINGS).manifest
    assert same(visible(travelled), visible(manifest))


JUNK = [None, "${X}", "x", -1, 0, 3, 1.5, True, [], {}, [{}], ["x"], {"a": 1}, 2**40]


@each_shape
@given(data=st.data(), target=st.sampled_from(Shape), random=seeds)
def test_damaged_jobs_are_refused_or_converted_and_never_crash(source, data, target, random):
    manifest = data.draw(manifests(source))
    path = random.choice([path for path, _ in leaves(manifest) if len(path) > 1])
    manifest = with_value(manifest, path[: random.randint(1, len(path))], random.choice(JUNK))

    assert shape_of(convert(manifest, target, SETTINGS, strict=False).manifest) is target
    try:
        converted = convert(manifest, target, SETTINGS).manifest
    except InvalidJobError:
        return
    findings = validate(without_annotation(converted), SETTINGS).findings
    assert [finding for finding in findings if finding.severity == "error"] == []
