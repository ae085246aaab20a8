"""Whom the client and the webhooks trust: the system's certificate store, since labs have their own authorities."""

import os
import ssl

import truststore


def system_trust() -> ssl.SSLContext:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    file, folder = os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None
    if file or folder:  # only Linux heeds these by itself
        context.load_verify_locations(file, folder)
    return context


def failure(error: BaseException | None) -> str | None:
    """The cause and the remedy, if TLS is behind this error."""
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            return (
                f"TLS failed, since its certificate is not trusted ({getattr(error, 'verify_message', error)}). Correct"
                " the certificate, or add its authority to this machine's certificate store."
            )
        if isinstance(error, ssl.SSLError) and error.errno == ssl.SSL_ERROR_SSL:
            return f"TLS failed ({error.reason}); check that this address speaks https."
        error = error.__cause__ or error.__context__
    return None
