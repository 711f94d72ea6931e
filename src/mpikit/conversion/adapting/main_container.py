"""Where there is no `mainContainer`, ranks run in the worker's first container."""

from mpikit.conversion.crossing import Crossing
from mpikit.model.fields import with_value
from mpikit.model.job import Job, Role
from mpikit.model.placeholder import has_placeholder
from mpikit.model.shape import Shape
from mpikit.model.sizing import unknown_value

_NAMING_MAIN_CONTAINER = (Shape.V1ALPHA2_RELEASED, Shape.V1)


def adapt_main_container(job: Job, crossing: Crossing) -> Job:
    name, worker, at = job.main_container, job.worker, job.path_of("main_container")
    if name is None or crossing.target in _NAMING_MAIN_CONTAINER:
        return job
    job = job._replace(main_container=None)
    if worker and worker.main.get("name") != name and len(worker.pod.get("containers", ())) > 1:
        names = [container.get("name", "") for _, container in worker.containers()]
        unknown = next(filter(has_placeholder, [name, *names]), name)
        raise unknown_value(unknown, at, "which container runs the ranks")
    if worker is None or worker.main_index == 0:
        crossing.exact(
            "main-container", at, "mainContainer named the first container, and is left out"
        )
        return job
    crossing.exact("main-container", at, "the main container is now the workers' first")
    return job.with_role(_main_first(worker))


def _main_first(worker: Role) -> Role:
    first, *others = (each for each in worker.pod["containers"] if each is not worker.main)
    if not first.get("command"):  # The old operator gave it this one.
        first = first | {"command": ["sleep"], "args": ["365d"]}
    template = with_value(worker.template, ("spec", "containers"), [worker.main, first, *others])
    return worker._replace(template=template, main_index=0)
