"""`reeve sim` on cases that were also run on the real YuniKorn and Karpenter."""

import json
from decimal import Decimal

import pytest

CASES = """consolidate-replace daemonset-overhead default-config gang-hard-timeout pack-full-nodes
placement-chain placement-reject pool-weight preempt-to-guarantee quota-caps-scale-up
real-mix-one-batch real-mix-shrinks real-quota-mix spot-never-shrinks user-limit""".split()
PRICE_MARGIN = Decimal("0.05")  # real runs of mixed pods differ by about so much


def read(path):
    return json.loads(path.read_text(), parse_float=Decimal)


def assert_state(summary, expected):
    for key in {"running", "pending"} & expected.keys():
        assert summary[key] == {queue: count for queue, count in expected[key].items() if count}
    if "rejected" in expected:
        assert summary["rejected"] == expected["rejected"]
    if "hourly_price" in expected:
        price = expected["hourly_price"]
        assert abs(summary["hourly_price"] - price) <= price * PRICE_MARGIN, summary["nodes"]
    elif "nodes" in expected:
        assert summary["nodes"] == expected["nodes"]


def check_case(reeve, folder):
    expected = read(folder / "expect.json")
    args = ["sim", "-f", folder / "cluster.yaml", "--until", expected["at"]]
    if (folder / "instance-types.json").exists():
        args += ["--instance-types", folder / "instance-types.json"]
    assert_state(reeve.rows(*args, parse_float=Decimal), expected)


@pytest.mark.parametrize("name", CASES)
def test_case(reeve, shared, name):
    check_case(reeve, shared / "cases/sim" / name)


def test_any_case_that_is_not_listed(reeve, shared):
    found = {path.parent.name for path in (shared / "cases/sim").glob("*/expect.json")}
    assert found >= set(CASES)
    for name in sorted(found - set(CASES)):
        check_case(reeve, shared / "cases/sim" / name)


@pytest.mark.parametrize("end", [["--until", "30m"], []])
def test_yunikarp_unchanged(reeve, shared, end):
    folder = shared / "data/yunikarp"
    observed = read(folder / "observed.json")
    types = folder / "instance-types-aws.json"
    summary = reeve.rows("sim", "-f", folder, "--instance-types", types, *end, parse_float=Decimal)
    assert_state(summary, observed)
    assert summary["nodes"] == observed["nodes"]
    assert summary["hourly_price"] == observed["hourly_price"]
    assert not summary["illustrative_prices"]
