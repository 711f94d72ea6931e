"""A new certificate for the webhook, from an authority whose key is thrown away."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

_LIFETIME = timedelta(days=3650)  # Nothing renews it, and its end would stop every write.
_CLOCK_SKEW = timedelta(days=1)
_PEM = serialization.Encoding.PEM


class Certificates(NamedTuple):
    """All in PEM."""

    authority: bytes
    certificate: bytes
    key: bytes


def generate_credentials(names: Sequence[str], addresses: Sequence[str]) -> Certificates:
    authority_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer, now = x509.Name.from_rfc4514_string("CN=mpikit-ca"), datetime.now(UTC)

    def signed(
        subject: x509.Name, owner: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType
    ) -> bytes:
        serial, public = x509.random_serial_number(), owner.public_key()
        builder = x509.CertificateBuilder(
            issuer, subject, public, serial, now - _CLOCK_SKEW, now + _LIFETIME
        )
        identifiers = (
            x509.SubjectKeyIdentifier.from_public_key(public),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key()),
        )
        for extension in (*extensions, *identifiers):
            is_critical = isinstance(extension, x509.BasicConstraints | x509.KeyUsage)
            builder = builder.add_extension(extension, is_critical)
        return builder.sign(authority_key, hashes.SHA256()).public_bytes(_PEM)

    hosts = [*map(x509.DNSName, names), *map(x509.IPAddress, map(ip_address, addresses))]
    signs_certificates = x509.KeyUsage(False, False, False, False, False, True, False, False, False)
    return Certificates(
        signed(issuer, authority_key, x509.BasicConstraints(True, 0), signs_certificates),
        signed(
            x509.Name.from_rfc4514_string("CN=mpikit-webhook"),
            key,
            x509.SubjectAlternativeName(hosts),
            x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]),
        ),
        key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
    )
