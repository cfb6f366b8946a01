"""A mock of the harness-mem daemon, which is in no registry, takes recorded sessions.

The mock gives the replies that were recorded from version 0.29.6.
"""

import json
import shutil
import ssl
from collections import Counter
from typing import Any

from e2e.isolation import leave_network
from e2e.json_server import Reply, Request, serving
from e2e.machine import Machine, scratch_machine
from e2e.sink import configure, import_recording, require_failing_sync, sink_status
from e2e.tally import Tally, require

TOKEN = "-".join(["admin", "word"])
MAX_CONTENT_CHARS = 100_000


def reply(status: int, *items: object, error: str = "", **meta: object) -> Reply:
    body = {"ok": not error, "source": "core", "items": items, "meta": {"count": len(items), **meta}}
    return Reply(status, body | ({"error": error} if error else {}))


class Daemon:
    def __init__(self) -> None:
        self.events: dict[str, Any] = {}
        self.is_up = True
        self.is_queue_full = False
        self.repeats = 0

    def answer(self, request: Request) -> Reply | None:
        if not self.is_up:
            return None
        if (request.method, request.path) == ("GET", "/health"):
            return reply(200, {"status": "ok"})
        if (request.method, request.path) != ("POST", "/v1/events/record"):
            return reply(404, error="not found")
        if request.authorization != f"Bearer {TOKEN}":
            return reply(401, error="missing or invalid admin token")
        return self.record(request.body.get("event"))

    def record(self, event: Any) -> Reply:
        if not isinstance(event, dict):
            return reply(400, error="event is required and must be an object")
        if len(content := event.get("payload", {}).get("content", "")) > MAX_CONTENT_CHARS:
            return reply(400, error=f"payload.content exceeds max length of {MAX_CONTENT_CHARS}")
        if self.is_queue_full:
            self.is_queue_full = False
            return Reply(503, {"ok": False, "error": "write queue full, retry later"}, {"retry-after": "1"})
        if not all(event.get(name) for name in ("platform", "project", "session_id", "event_type")):
            return reply(503, error="the event was not recorded", error_code="event_offload_failed")
        if event["dedupe_hash"] in self.events:
            self.repeats += 1
            return reply(200, deduped=True)
        # The daemon drops every other field.
        self.events[event["dedupe_hash"]] = {name: event[name] for name in ("platform", "event_type", "payload")}
        ids = {"id": f"obs_{event['event_id']}", "event_id": event["event_id"], "dedupe_hash": event["dedupe_hash"]}
        return reply(200, {**ids, "content": content})


def takes_each_thing_once(recording: str, platform: str) -> None:
    daemon = Daemon()
    with scratch_machine() as machine, serving(daemon.answer) as port:
        configure(machine, TOKEN, type="harness-mem", url=f"http://127.0.0.1:{port}")
        session = import_recording(machine, recording)
        daemon.is_up = False
        require_failing_sync(machine, "cannot reach")
        daemon.is_up = daemon.is_queue_full = True
        machine.run("hooktrail", "sync")

        facts = json.loads(machine.run("hooktrail", "show", session, "--json"))
        kinds = Counter(event["event_type"] for event in daemon.events.values())
        expected = (len(facts["prompts"]), len(facts["tool_calls"]))
        require((kinds["user_prompt"], kinds["tool_use"]) == expected, f"it holds {kinds}, for {expected}")
        contents = [event["payload"]["content"] for event in daemon.events.values()]
        require(facts["prompts"][0] in contents and facts["final_answer"] in contents, "a text is not in `content`")
        require({event["platform"] for event in daemon.events.values()} == {platform}, "the platform is wrong")

        stored, repeats = dict(daemon.events), daemon.repeats
        shutil.rmtree(machine.store / "state")
        machine.run("hooktrail", "sync")
        require(daemon.events == stored and daemon.repeats - repeats == len(stored), "a repeat was stored as new")


def emit(machine: Machine, kind: str, **payload: str) -> None:
    event = {"source": "keeper", "source_session_id": "tank", "event": kind, "payload": payload}
    machine.run("hooktrail", "emit", stdin=json.dumps(event))


def keeps_an_elicitation() -> None:
    daemon = Daemon()
    with scratch_machine() as machine, serving(daemon.answer) as port:
        configure(machine, TOKEN, type="harness-mem", url=f"http://127.0.0.1:{port}")
        emit(machine, "elicitation", server="deploy", question="Which region?")
        emit(machine, "elicitation", server="deploy", question="Which region?", status="decline")
        machine.run("hooktrail", "sync")
        wanted = ("schema_version", "event_kind", "mcp_server", "message")
        held = [tuple(event["payload"].get(name) for name in wanted) for event in daemon.events.values()]
        kinds = ("capability_probe", "eval_result")
        require(held == [("elicitation-event.v1", kind, "deploy", "Which region?") for kind in kinds], f"{held}")


def verifies_tls() -> None:
    daemon = Daemon()
    with scratch_machine() as machine:
        key, certificate = machine.root / "key.pem", machine.root / "certificate.pem"
        new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=mock"
        uses = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"]
        machine.run(*new.split(), *uses, "-keyout", str(key), "-out", str(certificate))
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        with serving(daemon.answer, tls) as port:
            configure(machine, TOKEN, type="harness-mem", url=f"https://127.0.0.1:{port}")
            import_recording(machine, "codex/fix-bug")
            require_failing_sync(machine, "certificate")
            require(not daemon.events, "events went to a server that is not trusted")
            machine.env["SSL_CERT_FILE"] = str(certificate)
            machine.run("hooktrail", "sync")
            require(daemon.events and sink_status(machine)["waiting_events"] == 0, "a trusted server got nothing")


def main() -> None:
    leave_network()
    tally = Tally()
    for recording, platform in (("claude-code/fix-bug", "claude"), ("codex/fix-bug", "codex")):
        with tally.case(f"the mock holds {recording} once, after an outage, a full queue and lost cursors"):
            takes_each_thing_once(recording, platform)
    with tally.case("an elicitation's facts are in its payload"):
        keeps_an_elicitation()
    with tally.case("TLS is verified"):
        verifies_tls()
    tally.finish()


if __name__ == "__main__":
    main()
