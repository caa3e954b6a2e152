"""Audit events as an API server logs them. Times are seconds after T0."""

import copy
import json

from printed import Pod, at


def stamp(time):
    return at(int(time))[:-1] + f".{round(time % 1 * 1e6):06d}Z"


def request(time, verb, resource="pods", answer=None, body=None, code=200, name="p", **more):
    """One event, with its fields in the server's order. `resource` is like "jobs.batch/status"."""
    resource, _, part = resource.partition("/")
    resource, _, group = resource.partition(".")
    reference = {"resource": resource, "namespace": more.pop("namespace", "a"), "name": name}
    reference |= {"apiGroup": group, "apiVersion": "v1", "subresource": part}
    event = {
        "kind": "Event",
        "apiVersion": "audit.k8s.io/v1",
        "level": "RequestResponse" if answer else "Metadata",
        "auditID": f"id-{time}",
        "stage": "ResponseComplete",
        "requestURI": "/api" + more.pop("query", ""),
        "verb": verb,
        "user": {"username": "ada"},
        "objectRef": {key: value for key, value in reference.items() if value},
        "responseStatus": {"code": code},
        "requestObject": body,
        "responseObject": copy.deepcopy(answer),
        "requestReceivedTimestamp": stamp(time),
        "stageTimestamp": stamp(time),
    }
    return {key: value for key, value in (event | more).items() if value}


def text(events):
    return "".join(json.dumps(one, separators=(",", ":")) + "\n" for one in events)


def beats(start, end):
    return [request(t, "update", "leases.coordination.k8s.io") for t in range(start, end + 1, 10)]


def started(name="p", time=0, **options):
    """The events of a pod's creation and start, and the pod."""
    pod = Pod(name, time, **options)
    created = request(time, "create", answer=pod.object, code=201, name=name)
    return [created, request(time, "patch", "pods/status", pod.start(time).object, name=name)], pod


def in_order(*streams):
    return sorted(sum(streams, []), key=lambda event: event["stageTimestamp"])


def audit(reeve, *streams, args=(), **options):
    return reeve.run("import", "audit", "-", *args, stdin=text(in_order(*streams)), **options)
