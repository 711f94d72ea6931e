"""The key pair with which a job's launcher logs in to its workers."""

from base64 import b64encode

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from mpikit.pods.templates import PRIVATE_KEY, PUBLIC_KEY


def fresh_key_pair() -> dict[str, str]:
    """Return a Secret's data. The curve and the encoding are those that MPIJob images expect."""
    key = ec.generate_private_key(ec.SECP521R1())
    private = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
    public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH) + b"\n"
    return {PRIVATE_KEY: b64encode(private).decode(), PUBLIC_KEY: b64encode(public).decode()}
