"""Uploads of traces. They are new in every run and nothing depends on their answer, so they are never recorded."""

import re
from urllib.parse import urlsplit

from .messages import Received, Sent

_UPLOADS = re.compile(
    r"/v1/traces$"  # OTLP, and so Logfire, Phoenix and Langfuse 3
    r"|/api/public/(?:ingestion|scores)$"  # Langfuse
    r"|/runs/(?:batch|multipart)$"  # LangSmith
    r"|/v1/traces/ingest$"  # OpenAI's Agents SDK
    r"|/v0\.\d/traces$|/api/\d+/envelope/$"  # Datadog, Sentry
)
_OTLP_JSON = re.compile(rb'\s*\{\s*"resource(?:Metrics|Logs)"')
_BY_LANGSMITH = re.compile(r"(?:POST|PATCH) .*/runs(?:/[0-9a-f-]{36})?|GET .*/info")


def is_telemetry(sent: Sent) -> bool:
    parts = urlsplit(sent.url)
    by_langsmith = "langsmith" in sent.headers.get("user-agent", "") or "smith.langchain.com" in parts.netloc
    if by_langsmith and _BY_LANGSMITH.fullmatch(f"{sent.method} {parts.path}"):
        return True
    by_otlp = "protobuf" in sent.headers.get("content-type", "") or _OTLP_JSON.match(sent.body)
    if by_otlp and parts.path.endswith(("/v1/metrics", "/v1/logs")):
        return True
    return sent.method in ("POST", "PUT") and _UPLOADS.search(parts.path) is not None


def accepted(sent: Sent) -> Received:
    """What the application is told, whether or not the upload was sent and whatever came of it."""
    if "protobuf" in (kind := sent.headers.get("content-type", "")):
        return Received(200, [("content-type", kind)], b"")
    return Received(200, [("content-type", "application/json")], b'{"successes":[],"errors":[]}')
