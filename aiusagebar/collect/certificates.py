"""Decides which certificate authorities to trust: the system's, and those that the user's variables add."""

import os
import ssl
from contextlib import suppress

import httpx
import truststore

from aiusagebar.services.registry import SERVICES
from aiusagebar.system.host import Host

VARIABLES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    *(name for service in SERVICES.values() for name in service.certificate_variables),
)


def load_trust(host: Host) -> tuple[ssl.SSLContext, dict[str, bool]]:
    """Returns the TLS context and, for each certificate variable that is set, whether it gave a certificate."""
    context = _system_trust(host)
    values = {name: value for name in VARIABLES if (value := host.environ.get(name))}
    return context, {name: _add_authorities(context, host, value) for name, value in values.items()}


def _system_trust(host: Host) -> ssl.SSLContext:
    if host.platform != "linux":
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # A frozen OpenSSL looks for the system's roots where the build machine had them, so certifi's are the base.
    context = httpx.create_ssl_context(trust_env=False)
    # Not load_default_certs(), in which SSL_CERT_FILE and SSL_CERT_DIR replace the system's roots.
    system = ssl.get_default_verify_paths()
    context.load_verify_locations(capath=system.openssl_capath)
    with suppress(OSError):
        context.load_verify_locations(system.openssl_cafile)
    # Python 3.13 sets both flags. The strict one refuses company authorities that the vendors' tools accept.
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def _add_authorities(context: ssl.SSLContext, host: Host, value: str) -> bool:
    """Loads a PEM file, or every such file in a list of folders, and returns whether any could be read."""
    files = []
    for place in filter(None, value.split(os.pathsep)):
        path = host.expand(place) if place.startswith("~") else place
        try:
            # Not as `capath`, which OpenSSL reads lazily: truststore hands the system only what is already loaded.
            files += [os.path.join(path, name) for name in os.listdir(path)]
        except OSError:
            files.append(path)
    loaded = False
    for file in filter(os.path.isfile, set(map(os.path.realpath, files))):
        with suppress(OSError):
            context.load_verify_locations(file)
            loaded = True
    return loaded
