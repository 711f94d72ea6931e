"""A TLS context that follows its certificate's files."""

import ssl

from cryptography import x509

from mpikit.controller.reloading import Reloading
from mpikit.model.errors import MpikitError
from mpikit.webhooks.metrics import CERTIFICATE_EXPIRY


def reloading_certificate(certificate_file: str, key_file: str) -> Reloading[ssl.SSLContext]:
    """Any of its values can be listened with: each handshake goes on with the latest."""

    def load(certificate: bytes, _key: bytes) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        try:
            expiry = x509.load_pem_x509_certificate(certificate).not_valid_after_utc
            # Without a password, OpenSSL would ask the terminal for that of an encrypted key.
            context.load_cert_chain(certificate_file, key_file, password="")
        except (OSError, ValueError) as error:
            raise MpikitError(
                f"{certificate_file} and {key_file} are not a PEM certificate and its "
                f"unencrypted key ({getattr(error, 'reason', None) or 'malformed'})"
            ) from error
        context.sni_callback = use_latest
        CERTIFICATE_EXPIRY.set(expiry.timestamp())
        return context

    def use_latest(connection: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
        connection.context = contexts.value

    contexts = Reloading("certificate", [certificate_file, key_file], load)
    return contexts
