#!/usr/bin/env python3
"""A broker in small: it matches a job, reads all targets page by page, and keeps its copy current.

Usage: broker.py [URL[,URL...]] [VO]

It needs only the standard library. GLUEDEX_TOKEN may hold a bearer token, and SSL_CERT_FILE the cluster's CA.
"""

import http.client
import itertools
import json
import os
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

FIELDS = "id,site,queue,free_slots"
TIMEOUT_S = 35  # a watch writes at least every 10 s


def ask(server: str, route: str, params: Json, body: Json | None = None) -> http.client.HTTPResponse:
    url = f"{server}/v1/{route}?{urllib.parse.urlencode(params)}"
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode())
    if token := os.environ.get("GLUEDEX_TOKEN"):
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    reply: http.client.HTTPResponse = urllib.request.urlopen(request, timeout=TIMEOUT_S)
    return reply


def first_alive(servers: list[str]) -> str:
    for server in servers[:-1]:
        try:
            with ask(server, "targets", {"limit": 0}):
                return server
        except OSError as error:
            print(f"{server}: {error}", file=sys.stderr)
    return servers[-1]


def match(server: str, vo: str) -> list[Json]:
    job = {"vo": vo, "requirements": "node_cores >= 8", "rank": "free_slots", "limit": 3}
    with ask(server, "match", {"fields": FIELDS}, job) as reply:
        return list(json.load(reply)["targets"])


def pages(server: str, vo: str) -> Iterator[Json]:
    params = {"vo": vo, "fields": FIELDS, "limit": 20}
    while True:
        with ask(server, "targets", params) as reply:
            page = json.load(reply)
        yield page
        if "next" not in page:
            return
        params |= {"cursor": page["next"], "min_revision": page["revision"]}


def events(stream: http.client.HTTPResponse) -> Iterator[Json]:
    """Yields the data of each whole event that changes the copy."""
    fields: dict[bytes, bytes] = {}
    for line in stream:
        if line != b"\n":
            name, _, value = line.partition(b":")
            fields[name] = value.strip()
            continue
        if fields.get(b"event") in (b"reset", b"change"):
            yield json.loads(fields[b"data"])
        fields = {}


def watch(servers: list[str], vo: str, copy: dict[str, Json], since: int) -> Iterator[int]:
    """Keeps the copy current, on whichever node answers, and yields each revision that it reaches."""
    for server in itertools.cycle(servers):
        try:
            with ask(server, "watch", {"vo": vo, "fields": FIELDS, "since": since}) as stream:
                for update in events(stream):
                    if update.get("reset"):
                        copy.clear()
                        since = 0
                    copy.update((target["id"], target) for target in update["targets"])
                    for gone in update["removed"]:
                        copy.pop(gone, None)
                    if not update.get("more"):
                        since = update["revision"]
                        yield since
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code != 429:
                raise
            print(f"{server}: {error}", file=sys.stderr)
        time.sleep(1)


def main(urls: str = "http://127.0.0.1:2180", vo: str = "atlas") -> None:
    servers = urls.split(",")
    server = first_alive(servers)
    for target in match(server, vo):  # an unknown field is absent, and a site's text is not to be trusted
        print(f"match: {target.get('site')!r} {target.get('queue')!r}, {target.get('free_slots', 'unknown')} free")

    read = list(pages(server, vo))
    copy = {target["id"]: target for page in read for target in page["targets"]}
    print(f"read: {len(copy)} targets in {len(read)} pages")

    for revision in watch(servers, vo, copy, read[0]["revision"]):
        free = sum(1 for target in copy.values() if target.get("free_slots"))
        print(f"revision {revision}: {len(copy)} targets, {free} with free slots", flush=True)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:3])
    except urllib.error.HTTPError as refusal:
        sys.exit(f"{refusal.code}: {refusal.read().decode()}")
    except urllib.error.URLError as failure:
        sys.exit(f"cannot reach the server: {failure.reason}")
    except KeyboardInterrupt:
        pass
