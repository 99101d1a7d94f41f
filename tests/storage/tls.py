"""TLS for the loopback servers."""

import ssl
import subprocess


def use_tls(server, folder):
    """Give a server that has not started a self-signed certificate, and return the certificate's path."""
    key, certificate = folder / "key", folder / "certificate"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http", "https")
    return certificate
