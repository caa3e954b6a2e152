"""What a rates file can say besides prices: policy, storage, projects and terms."""

import random
from decimal import Decimal
from fractions import Fraction

import pytest

from billed import DAY, HOUR, MARCH, PRICES, days, lines, rates, records, total, volume
from printed import GPU, Pod, at, load, node, ran, terminated
from runner import ROOT


def policy(reeve, text):
    return rates(reeve, PRICES + f"policy: {{{text}}}\n")


def cpu(reeve, *args):
    return [line for line in lines(reeve, *args) if "memory" not in line]


def disrupted(name, reason, end=HOUR, **options):
    pod = Pod(name, **options).start(0).condition("DisruptionTarget", end, reason=reason)
    return pod.delete(end, 30).report("Failed", terminated(0, end, 137, "Error")).events


@pytest.mark.parametrize(
    "text, seconds, billed",
    [("minimum_duration: 1m", 0, 60), ("minimum_duration: 1m", 59, 60),
     ("minimum_duration: 1m", 61, 61), ("round_duration_up: 1m", 61, 120),
     ("round_duration_up: 1m", 60, 60), ("minimum_duration: 90s, round_duration_up: 1m", 1, 120),
     ("round_hours_up: true", HOUR, HOUR), ("round_hours_up: true", HOUR + 1, 2 * HOUR)],
)  # fmt: skip
def test_minimum_and_rounding(reeve, text, seconds, billed):
    load(reeve, ran("p", 0, seconds, requests={"cpu": "1"}))
    [line] = reeve.rows("bill", *policy(reeve, text))
    assert round(line["quantity"] * HOUR) == billed


def test_the_minimum_is_for_a_whole_pod_once_it_has_ended(reeve):
    size = {"requests": {"cpu": "1"}}
    load(reeve, ran("across", -600, 600, **size), Pod("lives", namespace="b").start(0).events)
    rows = reeve.rows("bill", *policy(reeve, "minimum_duration: 1h"))
    assert [(row["period"], round(row["quantity"] * HOUR)) for row in rows] == [
        ("2026-02", 600),
        ("2026-03", 3000),
    ]


def test_overlapping_outages_count_once_and_only_on_their_cluster(reeve):
    load(reeve, ran("p", 0, 10 * HOUR), args=["--cluster", "prod"])
    flags = policy(reeve, f"outages: [{{from: {at(HOUR)}, until: {at(3 * HOUR)}}}]")
    (reeve.directory / "out.yaml").write_text(
        "- url: https://example.org/1\n  timeframes:\n"
        f"  - {{from: {at(2 * HOUR)}, until: {at(4 * HOUR)}, affected_services: [prod]}}\n"
        f"  - {{from: {at(5 * HOUR)}, until: {at(9 * HOUR)}, affected_services: [test]}}\n"
    )
    assert cpu(reeve, *flags) == ["a cpu 8 8.00"]
    assert cpu(reeve, *flags, "--outages", "out.yaml") == ["a cpu 7 7.00"]


@pytest.mark.parametrize(
    "outage, warning",
    [
        ("", "has no end"),
        (f", until: {at(DAY)}, clusters: prd", 'none names the cluster "default"'),
    ],
)
def test_a_doubtful_outage_is_pointed_out(reeve, outage, warning):
    load(reeve, ran("p", 0, 2 * HOUR))
    stderr = reeve.run("bill", *policy(reeve, f"outages: [{{from: {at(HOUR)}{outage}}}]")).stderr
    assert "rates.yaml:4: " in stderr and warning in stderr


def test_an_empty_file_of_outages_is_pointed_out(reeve):
    load(reeve, ran("p", 0, HOUR))
    flags = [*rates(reeve, PRICES), "--outages", "out.yaml"]
    for text, warned in ("", True), ("# none so far\n", False):
        (reeve.directory / "out.yaml").write_text(text)
        assert ("out.yaml: the file is empty" in reeve.run("bill", *flags).stderr) == warned


def test_a_misspelt_project_is_pointed_out(reeve):
    load(reeve, ran("p", 0, HOUR))
    flags = [*rates(reeve, PRICES), "--project"]
    assert 'no project called "A"' in reeve.run("bill", *flags, "A").stderr
    assert "no project" not in reeve.run("bill", *flags, "a").stderr


def test_exempt_namespaces_need_no_price(reeve):
    names = ["a", "kube-system", "openshift-dns"]
    load(reeve, *(ran(name, -100 * DAY * (name != "a"), HOUR, namespace=name) for name in names))
    flags = policy(reeve, "exempt_namespaces: [kube-system, openshift-*]")
    assert cpu(reeve, *flags) == ["a cpu 1 1.00"]


def test_only_runs_that_the_infrastructure_ended_are_waived(reeve):
    def failed(name, code, reason):
        return Pod(name).start(0).report("Failed", terminated(0, HOUR, code, reason)).events

    def swept(pod):
        """It ended by itself; a taint then cleared the node."""
        pod.condition("DisruptionTarget", 5 * HOUR, reason="DeletionByTaintManager")
        return pod.emit().remove(5 * HOUR).events

    load(
        reeve,
        disrupted("lost", "DeletionByPodGC"),
        disrupted("tainted", "DeletionByTaintManager", 2 * HOUR),
        disrupted("preempted", "PreemptionByScheduler", 3 * HOUR),
        disrupted("drained", "EvictionByEvictionAPI", 4 * HOUR),
        disrupted("greedy", "TerminationByKubelet"),
        failed("oom", 137, "OOMKilled"),
        failed("bug", 1, "Error"),
        swept(Pod("done").start(0).finish(HOUR)),
    )
    assert cpu(reeve, *policy(reeve, "")) == ["a cpu 14 14.00"]
    assert cpu(reeve, *policy(reeve, "waive: infrastructure")) == [
        "a cpu 14 14.00",
        "a waiver:node_lost:cpu -1 -1.00",
        "a waiver:preemption:cpu -3 -3.00",
        "a waiver:taint_eviction:cpu -2 -2.00",
    ]
    assert cpu(reeve, *policy(reeve, "waive: [drain]"))[1:] == ["a waiver:drain:cpu -4 -4.00"]


@pytest.mark.parametrize("more", ["", ", round_hours_up: true"])
def test_waiving_every_run_leaves_exactly_nothing(reeve, more):
    load(reeve, disrupted("a", "DeletionByPodGC", 18), disrupted("b", "PreemptionByScheduler", 18))
    rows = reeve.rows("bill", *policy(reeve, "waive: infrastructure" + more), parse_float=Decimal)
    assert rows[0]["cost"] > 0 and total(rows) == 0 and total(rows, "quantity") == 0


def test_storage_is_billed_by_class(reeve):
    load(reeve, volume("x", 0, 10 * HOUR, "2Gi", "fast"), volume("y", 0, HOUR, "1Ti", "slow"))

    def prices(text):
        return rates(reeve, f"currency: USD\nrates: [{{from: 2026-01, storage_gib_hour: {text}}}]")

    assert lines(reeve, *prices("{fast: 0.1, default: 0.0000087890625}")) == [
        "a storage:fast 20 2.00",
        "a storage:slow 1024 0.01",
    ]
    assert 'the class "slow"' in reeve.run("bill", *prices("{fast: 1}"), status=2).stderr
    assert "1044 GiB-hours of volumes" in reeve.run("bill", *rates(reeve, PRICES)).stderr


def test_projects_pay_for_their_namespaces(reeve):
    load(reeve, *(ran(name, 0, HOUR, namespace=name) for name in "abc"))
    (reeve.directory / "who.csv").write_text("namespace,project\na,Lab\nb,Lab\n")
    flags = rates(reeve, PRICES + "projects: {csv: who.csv}\n")
    assert cpu(reeve, *flags) == ["Lab cpu 2 2.00", "c cpu 1 1.00"]
    assert cpu(reeve, *flags, "--project", "c") == ["c cpu 1 1.00"]


TERMS = """discounts:
- {project: a, percent: 12.5%, name: partner}
- {project: "*", percent: 50, items: "gpu*", until: 2026-03}
credits:
- {project: [a, b], amount: 30, month: 2026-03, name: welcome}
budgets:
- {project: a, amount: 20}
- {project: "*", amount: 1000}
"""


def test_discounts_then_credits_never_go_below_zero(reeve):
    gpu = {"requests": {"cpu": "1", GPU: "1"}}
    load(reeve, ran("p", 0, 11 * HOUR, **gpu), ran("q", 0, HOUR, namespace="b", **gpu),
         ran("april", 31 * DAY, 31 * DAY + HOUR, namespace="b", **gpu))  # fmt: skip
    flags = rates(reeve, PRICES + TERMS)
    assert lines(reeve, *flags) == [
        *["a cpu 11 11.00", "a gpu 11 110.00", "a discount:partner -15.13", "a discount -55.00"],
        "a credit:welcome -30.00",
        *["b cpu 1 1.00", "b gpu 1 10.00", "b discount -5.00", "b credit:welcome -6.00"],
        *["b cpu 1 1.00", "b gpu 1 10.00"],
    ]
    done = reeve.run("bill", *flags, *MARCH, "--format", "budgets", "-o", "csv")
    assert [list(row.values())[1:] for row in records(done.stdout)] == [
        ["a", "20.00", "20.87", "-0.87", "104.4"],
        ["b", "1000.00", "0.00", "1000.00", "0.0"],
    ]
    assert "a is over its budget for 2026-03: 20.87 of 20.00 USD" in done.stderr
    assert "credit" not in "".join(lines(reeve, *flags, "--from", at(HOUR)))


def test_each_cluster_has_its_own_lines(reeve):
    load(reeve, ran("p", 0, HOUR), args=["--cluster", "east"])
    load(reeve, ran("p", 0, 2 * HOUR), args=["--cluster", "west"])
    rows = reeve.rows("bill", *rates(reeve, PRICES))
    assert [(row["cluster"], row["cost"]) for row in rows if row["cost"]] == [
        ("east", 1),
        ("west", 2),
    ]


def test_a_month_is_the_sum_of_its_days_and_of_its_spans(reeve):
    rng, streams = random.Random(3), [[node(model="NVIDIA-H100-80GB-HBM3")]]
    for number in range(150):
        start, length = rng.randrange(-DAY, 5 * DAY), int(2 ** rng.uniform(0, 18))
        requests = {"cpu": f"{rng.randrange(200000)}m", "memory": f"{rng.randrange(99999)}Mi"}
        options = {"requests": requests | {GPU: str(number % 3)}, "namespace": rng.choice("ab")}
        streams.append(ran(f"p{number}", start, start + length, **options))
    load(reeve, *streams)
    text = (ROOT / "examples/service-units.yaml").read_text().split("policy:")[0]
    outage = f"{{from: {at(DAY - 77)}, until: {at(DAY + 5000)}}}"
    flags = rates(reeve, text + f"policy: {{minimum_duration: 10m, outages: [{outage}]}}")

    def quantities(*args, row="line"):
        sums = {}
        for one in reeve.rows("bill", *flags, *args, parse_float=Fraction):
            if one.get("row", row) == row and one.get("project", "a") == "a":
                sums[one["item"]] = sums.get(one["item"], 0) + one["quantity"]
        return sums

    month, daily = quantities(*MARCH), [quantities(*day) for day in days(0, 9)]
    spans = quantities(*MARCH, "--explain", "a", row="span")
    assert len(month) == 2 and quantities(*MARCH, "--explain", "a") == month
    for item, quantity in month.items():
        assert abs(sum(day.get(item, 0) for day in daily) - quantity) <= Fraction(5, 10**6)
        assert abs(spans[item] - quantity) <= Fraction(75, 10**6)


def test_an_explanation_names_each_rule(reeve):
    big = {"requests": {"cpu": "1", "memory": "8Gi"}}
    load(reeve, disrupted("lost", "DeletionByPodGC", 2 * HOUR, **big), ran("brief", 0, 1))
    flags = rates(
        reeve,
        "currency: USD\nrates:\n- from: 2026-01\n"
        "  service_units: [{name: SU, cpu: 1, memory: 4Gi, hour: 1}]\n"
        f"policy: {{minimum_duration: 30m, waive: node_lost, outages: [{{from: {at(HOUR)}}}]}}\n"
        "discounts: [{project: a, percent: 10}]\n",
    )
    rows = reeve.rows("bill", *flags, "--explain", "a")
    waived = "RAM is the largest ratio; less 3600 s of outage; waived: node_lost"
    assert [(row["item"], row["uid"], row["cost"], row["rule"]) for row in rows] == [
        (
            "SU",
            "uid-brief",
            0.5,
            "CPU is the largest ratio; plus 1799 s by the minimum or rounding",
        ),
        ("SU", "uid-lost", 2, waived),
        ("SU", None, 2.5, "rate from rates.yaml:4"),
        ("waiver:node_lost:SU", "uid-lost", -2, waived),
        ("waiver:node_lost:SU", None, -2, "what the waived runs add to the line"),
        ("discount", None, -0.05, "10% of 0.50 from rates.yaml:6"),
    ]
    assert "no use" in reeve.run("bill", *flags, "--explain", "b", status=1).stderr


def test_a_credit_on_the_bill_of_one_cluster_draws_a_warning(reeve):
    prices = rates(reeve, PRICES + "credits: [{project: a, amount: 3, month: 2026-03}]")
    for name in "xy":
        load(reeve, ran("p", 0, 5 * HOUR), args=["--cluster", name])
    assert "would give it again" in reeve.run("bill", *prices, *MARCH, "--cluster", "y").stderr
    assert "would give it again" not in reeve.run("bill", *prices, *MARCH).stderr
