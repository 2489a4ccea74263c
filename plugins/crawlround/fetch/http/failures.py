"""libcurl's error codes as failures."""

import errno

import pycurl

from crawlround.causes import Cause, Reason
from crawlround.errors import CrawlError
from crawlround.web.messages import BROKE_OFF, BROKEN_HTTP2, LONG_HEAD, MALFORMED, NO_ISSUER, TIMED_OUT, Failure

_E_HTTP2, _E_HTTP2_STREAM, _E_TOO_LARGE = 16, 92, 100
_FAILURES = {
    pycurl.E_COULDNT_CONNECT: Failure(Reason(Cause.CONNECTION_FAILED, "could not connect"), unreached=True),
    pycurl.E_COULDNT_RESOLVE_PROXY: Failure(Reason(Cause.CONNECTION_FAILED, "could not connect"), unreached=True),
    pycurl.E_SSL_CONNECT_ERROR: Failure(Reason(Cause.TLS_FAILED, "TLS handshake failed"), unreached=True),
    pycurl.E_GOT_NOTHING: Failure(Reason(Cause.CONNECTION_FAILED, "connection closed without a response")),
    pycurl.E_PARTIAL_FILE: BROKE_OFF,
    pycurl.E_RECV_ERROR: BROKE_OFF,
    pycurl.E_SEND_ERROR: Failure(Reason(Cause.CONNECTION_FAILED, "connection closed without a response")),
    pycurl.E_URL_MALFORMAT: Failure(Reason(Cause.CONNECTION_FAILED, "URL cannot be requested")),
    pycurl.E_UNSUPPORTED_PROTOCOL: MALFORMED,
    pycurl.E_FTP_WEIRD_SERVER_REPLY: MALFORMED,
    pycurl.E_BAD_CONTENT_ENCODING: MALFORMED,
    _E_HTTP2: BROKEN_HTTP2,
    _E_HTTP2_STREAM: BROKEN_HTTP2,
    _E_TOO_LARGE: LONG_HEAD,
}


def failure_of(curl: pycurl.Curl, code: int) -> Failure:
    """For a transfer that has just ended with this code."""
    if (tunnel := curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
        return Failure(Reason(Cause.PROXY_FAILED, f"the proxy answered HTTP {tunnel}"), unreached=True)
    if code == pycurl.E_OPERATION_TIMEDOUT:
        if curl.getinfo(pycurl.REQUEST_SIZE):
            return TIMED_OUT
        return Failure(Reason(Cause.TIMED_OUT, "timed out connecting"), unreached=True, timed_out=True)
    if code == pycurl.E_COULDNT_CONNECT and curl.getinfo(pycurl.OS_ERRNO) == errno.ECONNREFUSED:
        return Failure(Reason(Cause.CONNECTION_FAILED, "connection refused"), unreached=True)
    if code == pycurl.E_PEER_FAILED_VERIFICATION:
        if b"local issuer" in curl.errstr_raw():
            return NO_ISSUER
        return Failure(Reason(Cause.TLS_FAILED, _certificate_fault(curl.errstr_raw())), unreached=True)
    if code == pycurl.E_SSL_CACERT_BADFILE:
        raise CrawlError("The trusted certificates could not be loaded. network.ca_file must be a PEM file.")
    return _FAILURES.get(code) or Failure(Reason(Cause.CONNECTION_FAILED, f"transfer failed (libcurl error {code})"))


def _certificate_fault(message: bytes) -> str:
    if b"expired" in message:
        return "TLS certificate has expired"
    if b"subject name" in message:
        return "TLS certificate is for another name"
    return "TLS certificate is not trusted: for a private CA, set network.ca_file"
