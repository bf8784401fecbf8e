"""`gitmem open`: who gets an answer, and how it starts and stops."""

import http.client
import json
import socket
import sys
import time
from urllib.parse import urlsplit

import pytest
from features.report.served import served

JSON = {"Content-Type": "application/json"}


def ask(link, path="", body=None, headers=None):
    parts = urlsplit(link)
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    target = path if path.startswith("/") else parts.path + path
    connection.request("GET" if body is None else "POST", target, body, headers or {})
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def test_only_the_owners_page_is_answered(ws):
    ws.write("MEMORY.md", "- Tea is at four.\n")
    ws.cli("inbox")  # its numbers are not the page's
    head = ws.head()
    with served(ws.root) as server:
        link, parts = server.link, urlsplit(server.link)
        own = JSON | {"Origin": f"http://{parts.netloc}"}
        assert parts.hostname == "127.0.0.1"
        (item,) = json.loads(ask(link, "read/inbox").body)["inbox"]
        keep = json.dumps({"id": item["id"]})
        strangers = [
            *((start, own) for start in ("/", f"{parts.path[:-2]}/", "/%C3%A9/", f"/{parts.path}")),
            ("", own | {"Host": f"notes.example:{parts.port}"}),
            *(("", own | {"Origin": other}) for other in ("http://notes.example", "null")),
        ]
        for start, headers in strangers:
            for path, body in (("", None), ("read/inbox", None), ("do/keep", keep)):
                refusal = ask(link, start + path, body, headers)
                assert (refusal.status, refusal.body) == (403, b"")
        assert ask(link, "do/keep", keep, JSON).status == 403
        assert ask(link, f"do/keep?id={item['id']}").status == 405
        assert ask(link, "do/keep", keep, own | {"Content-Type": "text/plain"}).status == 415
        for body in ("{", "[]", "{}", '{"id": 1}', '{"id": "1"}', '{"id": "all"}', '{"by": "x"}'):
            assert json.loads(ask(link, "do/keep", body, own).body)["error"]["code"] == "bad-call"
        assert ask(link, "read/paths?folder=/").status == 409
        assert ws.head() == head

        page = ask(link)
        assert b"Tea" not in page.body
        assert page.headers["Cache-Control"] == "no-store"
        assert page.headers["Referrer-Policy"] == "no-referrer"
        policy = page.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'") and "frame-ancestors 'none'" in policy
        assert json.loads(ask(link, "do/keep", keep, own).body)["changes"]
    assert server.returncode == 0
    assert server.output.splitlines() == [
        "Whoever has this link can read and change it all. Ctrl-C stops it."
    ]


def test_the_browser_gets_a_link_that_works_once(ws, tmp_path, monkeypatch):
    browser, given = tmp_path / "browser", tmp_path / "given"
    browser.write_text(f'#!/bin/sh\necho "$1" > {given}.new && mv {given}.new {given}\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    with served(ws.root, "--port", "0") as server:
        deadline = time.monotonic() + 60
        while not given.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        link = given.read_text().strip()
        assert link != server.link
        assert ask(link).headers["Location"] == server.link
        assert ask(link).status == 403


def test_it_stops_when_idle_however_often_the_page_polls(ws):
    script = (
        "from gitmem.server import serving; serving.IDLE_SECONDS = 1\n"
        "from gitmem.cli import main; main()"
    )
    with served(ws.root, command=(sys.executable, "-c", script)) as server:
        with pytest.raises(ConnectionError):
            for _ in range(600):
                assert ask(server.link, "read/stamp", headers={"X-Polling": "1"}).status == 200
                time.sleep(0.1)
        assert server.wait(60) == 0
    assert "Stopped after an idle hour" in server.output


def test_it_says_why_it_does_not_start(folder, monkeypatch):
    assert folder.cli("open", "--no-browser").code == 2  # there is no folder yet
    folder.memory.init()
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        ran = folder.cli("open", "--no-browser", "--port", port)
    assert ran.code == 2 and f"Port {port} is taken." in ran.err
    assert folder.cli("open", "--no-browser", "--port", 70_000).code == 2
    monkeypatch.setenv("CLAUDECODE", "1")
    ran = folder.cli("open", "--no-browser")
    assert (ran.code, ran.out) == (3, "") and "agent's shell" in ran.err
