"""The platform's policy: its document, its scopes and rules, and its importers."""

from mpikit.policies.policy import Policy
from mpikit.text import decode_text, read_text

__all__ = ["Policy", "load_policy", "parse_policy"]


def load_policy(path: str) -> Policy:
    """Read a policy, or raise `MpikitError` with the line of each mistake in it."""
    from mpikit.policies.loading import policy_from  # It builds the pydantic models.

    return policy_from(read_text(str(path)))


def parse_policy(name: str, data: bytes) -> Policy:
    """Like `load_policy`, for a file that has been read already."""
    from mpikit.policies.loading import policy_from

    return policy_from(decode_text(name, data))
