"""The job that a valid manifest holds."""

from mpikit.conversion import validate
from mpikit.conversion.reading import read_valid_job


def load_job(manifest, settings, placeholders=True):
    """Read a manifest, or raise `InvalidJobError` with every error in it."""
    return read_valid_job(validate(manifest, settings, placeholders=placeholders), settings)
