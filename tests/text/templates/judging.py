"""What a migrated template must print: the migration of what the old one printed."""

from mpikit.model.settings import Settings
from mpikit.model.shape import Shape
from mpikit.operations.analysis import Analysis
from mpikit.operations.configuration import Configuration
from mpikit.operations.job_migration.jobs import migrate_job

MIGRATE = ("migrate", "--to", "v2beta1", "--units-per-node", "8")


def migrated(job, finish=True):
    analysis = Analysis(job, Configuration(Settings(units_per_node=8)))
    return migrate_job(analysis, Shape.V2BETA1, "job.yaml", finish=finish).change.data


def pruned(data):
    """Drop what makes no difference to the API server: nulls, and the default of one slot."""
    if isinstance(data, list):
        return list(map(pruned, data))
    if not isinstance(data, dict):
        return data
    fields = {key: pruned(value) for key, value in data.items()}
    kept = {k: v for k, v in fields.items() if v is not None and (k, v) != ("slotsPerWorker", 1)}
    return kept or ({} if not data else None)
