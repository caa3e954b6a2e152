"""March and April of a cluster with every kind of record, some of which reach across the two."""

import functools
import itertools
import random
import re

from accounted import account, job, marked, slurmd
from audited import audit, beats, started
from billed import DAY, HOUR, rates, volume
from printed import GPU, Pod, at, event, load, node, ran, thing
from sampled import STEP, import_nerc, metrics, series
from test_merge import claim, history
from test_trace import eventful_life, pod, workload

APRIL_1 = 31 * DAY
RATES = """currency: USD
rates:
  - {from: 2026-01, cpu_core_hour: 0.03, memory_gib_hour: 0.004, gpu_hour: 2, storage_gib_hour: 1}
  - from: 2026-04-10 12:30
    cpu_core_hour: 0.05
    memory_gib_hour: 0
    gpu_hour: 3
    service_units: [{name: SU, hour: 0.013, cpu: 1, memory: 4Gi}]
policy:
  exempt_namespaces: [z9]
  outages: [{from: 2026-04-03, until: 2026-04-06 07:00}]
projects: {label: team, pods: false}
"""
VIEWS = """pods spans runs events nodes namespaces coverage imports volumes owners launches
    invoice_lines jobs job_shares job_coverage health_changes""".split()
SHARES = {"resourceClaims": [{"name": "c", "resourceClaimName": "shared"}]}


def plain_pods(rng, count):
    """The names of the namespaces sort one way by their bytes, and another way in English."""
    for number in range(count):
        start = rng.randrange(HOUR, 60 * DAY)
        yield from ran(
            f"plain-{number}",
            start,
            start + rng.choice([0, 1, 600, 600, HOUR, HOUR, 3 * DAY]),
            rng.choice(["n1", "n2"]),
            namespace=rng.choice(["ab", "a-c", "z9"]),
            requests=rng.choice([{"cpu": "250m", "memory": "6Gi"}, {"cpu": "2", GPU: "1"}]),
            labels={"tier": rng.choice(["B", "a", "ü'\"\\"])},
        )


def namespaces():
    for time, team in (0, "Zoology"), (APRIL_1 + 17 * DAY + 5, "art"):
        one = thing("Namespace", "ab", labels={"team": team})
        one["metadata"]["managedFields"] = [{"time": at(time)}]
        yield event("MODIFIED", one)


def families():
    cron = workload("CronJob", "nightly")
    old, new = (workload("Job", f"night-{day}", day * DAY, cron) for day in (1, 40))
    pods = [pod("old", DAY, DAY + 60, old), pod("new", 40 * DAY, 40 * DAY + 60, new)]
    return [event("MODIFIED", one) for one in [cron, old, new, *pods]]


def straddlers():
    resized = Pod("resized", DAY).start(DAY)
    resized.written(2 * DAY, "resize").resize(cpu="3").finish(APRIL_1 + DAY)
    return [
        *resized.events,
        *Pod("lives", DAY).start(DAY).written(45 * DAY).emit().events,
        claim("shared", "gpu-1"),
        *ran("shared-long-ago", DAY, 2 * DAY, **SHARES),
        *ran("shared-first", 10 * DAY, 20 * DAY, **SHARES),
        *ran("shared-next", 15 * DAY, 28 * DAY, **SHARES),
        *ran("shared-last", 25 * DAY, APRIL_1 + DAY, **SHARES),
        *volume("old", DAY, 2 * DAY, "1Gi", "fast"),
        *volume("long", DAY, APRIL_1 + DAY, "2Gi", "fast"),
    ]


def gone_node():
    came = node("gone", "T4")
    went = event("DELETED", came["object"])
    return [came, went, *ran("on-gone", 0, 60, "gone", requests={GPU: "1"})]


def slurm_pods():
    own = {"sunk.coreweave.com/slurm-job-id": "3"}
    return [
        *slurmd(start=DAY).finish(APRIL_1 - HOUR).events,
        *marked("own", 40 * DAY, "n1", "ab", {"cpu": "2"}, annotations=own).finish(41 * DAY).events,
    ]


@functools.cache
def watch(plain):
    """Made once, as its resourceVersions count on."""
    rng = random.Random(1)
    kinds = (
        history(rng),
        plain_pods(rng, plain),
        namespaces(),
        families(),
        straddlers(),
        gone_node(),
    )
    return list(itertools.chain(*kinds, eventful_life(), slurm_pods()))


def fill(reeve, plain=400):
    """With that many plain pods. Returns the flags that name the rates."""
    load(reeve, watch(plain), args=["--cluster", "east"])
    audit(reeve, started("audited", 20)[0], beats(0, 60))
    account(
        reeve,
        job(1, 2 * DAY, 3 * DAY, gpus=1),
        job(2, APRIL_1 - DAY, APRIL_1 + DAY, gpus=2),
        job(3, 40 * DAY, 40 * DAY + HOUR),
        job(4, 3 * DAY, None, ElapsedRaw=60),
    )
    times = {"early": range(0, HOUR, STEP), "both": range(APRIL_1 - HOUR, APRIL_1 + HOUR, STEP)}
    sampled = [series(times[name], "1", name) for name in times]
    import_nerc(reeve, metrics(sampled, days=32), args=["--cluster", "east"])
    return rates(reeve, RATES)


def views(reeve):
    return {view: sorted(reeve.sql(f"SELECT * FROM {view}"), key=repr) for view in VIEWS}


def reports(reeve, commands, *args):
    """What each prints, warnings too."""
    done = {command: reeve.run(*command.split(), *args, "-o", "csv") for command in commands}
    return {
        command: (one.stdout, re.sub(r"closed at \S+", "", one.stderr))
        for command, one in done.items()
    }
