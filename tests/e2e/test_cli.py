"""Help, bad usage, the config file, and the demo."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import time
from decimal import Decimal

import pytest

import capped
from gpu_fixtures import nvml, nvml_folders, programs  # noqa: F401
from printed import lines, load, ran
from runner import BINARY, ROOT, assert_no_fault
from served import Server

SECRET = "hunter2"


def commands(reeve):
    return json.loads(reeve.run("help", "--json").stdout)


def run_into(reeve, stdout, *args, stderr=subprocess.PIPE):
    options = {"cwd": reeve.directory, "env": reeve.environment(), "text": True}
    done = subprocess.run([BINARY, *args], stdout=stdout, stderr=stderr, **options)
    assert_no_fault(done.returncode, done.stderr or "")
    return done


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_every_command_has_help_with_an_example(reeve):
    listed = re.findall(r"^  (\w+(?: \w+)?)  +[A-Z]", reeve.run("--help").stdout, re.M)
    assert listed == [command["name"] for command in commands(reeve)]
    for name in listed:
        done = reeve.run(*name.split(), "--no-such-flag", "-h")
        assert f"reeve {name}" in done.stdout.partition("Example:")[2] and not done.stderr
    assert reeve.run("help", "lab", "up").stdout == reeve.run("lab", "up", "--help").stdout
    for group in ["ledger", "import"]:
        assert f"reeve {group} " in reeve.run(group, "--help").stdout.partition("Example:")[2]
    assert re.fullmatch(r"reeve \d+\.\d+\.\d+\n", reeve.run("--version").stdout)


def test_a_flag_is_spelt_alike_wherever_it_is(reeve):
    letters, forms = {}, {}
    for command in commands(reeve):
        names = [flag["name"] for flag in command["flags"]]
        assert len(set(names)) == len(names) and {"ledger", "config"} <= set(names), command
        for flag in command["flags"]:
            assert flag["help"] and not flag["help"].endswith("."), flag
            letters.setdefault(flag["name"], set()).add(flag["short"])
            forms.setdefault(flag["name"], set()).add(flag["value"])
    # Prometheus's --selector is no selector of kubectl's, and so has no -l.
    assert {name for name, spelt in letters.items() if len(spelt) > 1} == {"selector"}
    assert forms["timeout"] == forms["step"] == {"DURATION"} and forms["from"] == {"T"}


@pytest.mark.parametrize(
    "args, message",
    [
        ([f"--leger=postgresql://a:{SECRET}@b"], "unknown option --leger (did you mean --ledger?)"),
        (["--kubeconfig=k", "--context=c", "-ojson", "--config", ""], "--config is empty"),
    ],
)
def test_every_command_refuses_alike(reeve, args, message):
    for name in (command["name"] for command in commands(reeve)):
        done = reeve.run(*name.split(), *args, status=3 if name == "check" else 2)
        (line,) = done.stderr.splitlines()
        assert line.startswith(f"reeve: error: {message}") and SECRET not in line
        assert line.endswith(f'; see "reeve {name} --help"') and not done.stdout
    assert not reeve.ledger.exists() and not any(reeve.home.iterdir())


@pytest.mark.parametrize(
    "args, message",
    [
        ("", "name a command"),
        ("bil", 'unknown command "bil" (did you mean "bill"?)'),
        ("squeue", '(did you mean "slurm squeue"?)'),
        ("gaurd plan", '(did you mean "guard"?)'),
        ("guard aply", '(did you mean "guard apply"?)'),
        (f"postgresql://a:{SECRET}@b pods", 'unknown command "postgresql://..."'),
        (f"usage https://a:{SECRET}@b", 'unexpected "https://..."'),
        (f"trace a https://a:{SECRET}@b", 'unexpected "https://..."'),
        ("pods --version 1.34", "unknown option --version"),
        ("pods -x", "unknown option -x"),
        ("bill -outages x", "unknown option -outages (did you mean --outages?)"),
        ("pods --ledger", "--ledger has no value; write it like --ledger FILE|URL"),
        ("guard apply --dry-run=client", "--dry-run takes no value"),
        ("guard apply --context --dry-run", "--context has no value"),
        ("guard apply --context -y", "--context has no value"),
        ("guard apply --context=", "--context is empty"),
        ("guard apply --taint a:NoExecute --taint b:NoExecute", "--taint is given twice"),
        ("guard apply -l a=b --selector c=d", "--selector is given twice"),
        ("bill --outages a --outages b", "--outages is given twice"),
        ("bill --month 2026-10 --month 2026-11", "--month is given twice"),
        ("bill --project a --project b", "--project is given twice"),
        ("usage --cluster a --cluster b", "--cluster is given twice"),
        ("bill --rates - --outages -", "--rates and --outages cannot both read standard input"),
        ("import watch - --config -", "--config and - cannot both read standard input"),
        ("trace a --limit 0x10", '--limit: "0x10" is not a whole number'),
        ("trace a --limit 99999999999", "is not a whole number up to 2147483647"),
        ("import nerc - --interval 90s", "not a whole number of minutes"),
        ("import audit - --max-silence soon", '--max-silence: "soon" is not a duration'),
        ("demo --step 2d", "--step: it must be from 1s to 1d"),
        ("slurm record --interval 0", "--interval: it must be from 1s to 1d"),
        ("slurm record --from 2999-01", "--from: 2999-01 is in the future"),
        ("slurm storage --interval 32d", "--interval: it must be from 1s to 31d"),
        ("ledger", "name a command"),
        ("ledger fix", 'unknown command "ledger fix"'),
        ("pods --nope", "unknown option --nope;"),
        ("pods extra", 'unexpected "extra"'),
        ("pods -o xml", "table, csv or json"),
        ("pods -n Bad/Name", "not the name of a namespace"),
        ("usage --by colour", 'cannot sum by "colour"'),
        ("usage --by label:", 'cannot sum by "label:"'),
        ("usage --month 2026-13", "not in the calendar"),
        ("usage --month 2026-11-01", "is not a month"),
        ("usage --month 2026-11 --to 2027-01", "not both"),
        ("usage --from 01/02/2026", '--from: "01/02/2026" is not a time'),
        ("usage --from 2026-02 --to 2026-01", "earlier than"),
        ("usage --tz Mars/Olympus", "unknown time zone"),
        ("bill", "--rates FILE is missing"),
        ("bill --rates none.yaml", "none.yaml: No such file"),
        ("import watch", "FILE... is missing"),
        ("import watch - --from 2026-01", "unknown option --from"),
        ("import watch - --seen-at 2999-01", "in the future"),
    ],
)
def test_bad_usage(reeve, args, message):
    if args.startswith("usage --by") or args == "bill":
        load(reeve, [])
    done = reeve.run(*args.split(), status=2)
    assert message in done.stderr and done.stdout == "" and SECRET not in done.stderr


def test_flags_may_come_first_and_be_joined(reeve):
    load(reeve, ran("p", 0, 1), ran("q", 0, 1, namespace="b"))
    expected = reeve.run("pods", "-n", "b", "-o", "csv").stdout
    assert len(expected.splitlines()) == 2
    assert reeve.run("--ledger", reeve.ledger, "-nb", "pods", "-o=csv").stdout == expected


def test_a_switch_before_the_command_takes_no_value(reeve):
    load(reeve, ran("p", 0, 3600))
    expected = reeve.run("usage", "--timing").stdout
    assert reeve.run("--timing", "-Ao", "table", "usage").stdout == expected
    assert "reeve guard apply" in reeve.run("guard", "--dry-run", "-y", "apply", "-h").stdout


def test_a_value_is_taken_as_it_was_typed(reeve):
    load(reeve, ran("p", 0, 3600), args=["--cluster", "-north", "--ledger=~/own.db"])
    own = "--ledger", reeve.home / "own.db"
    assert reeve.rows("ledger", "info", *own, "-o", "csv")[0]["cluster"] == "-north"
    assert "not -10" in reeve.run("trace", "p", *own, "--limit=-010", status=2).stderr


@pytest.mark.parametrize(
    "command", ["pods", "jobs", "usage", "usage --idle", "usage --timing", "bill", "ledger gaps"]
)
def test_with_no_rows_there_is_a_header(reeve, command):
    load(reeve, [])
    args = command.split() + ["--rates", ROOT / "examples/rates.yaml"] * (command == "bill")
    (header,) = reeve.run(*args, "-o", "csv").stdout.splitlines()
    assert reeve.run(*args).stdout.splitlines()[0].split() == header.split(",")
    assert reeve.run(*args, "-o", "json").stdout == "[]\n"


@pytest.mark.parametrize("args", ["pods", "--version", "--help", "pods --help", "help --json"])
def test_output_that_cannot_be_written(reeve, closed_pipe, args):
    load(reeve, ran("p", 0, 1))
    with open("/dev/full", "w") as full:
        done = run_into(reeve, full, *args.split())
    assert done.returncode == 1 and "cannot write the output" in done.stderr
    done = run_into(reeve, closed_pipe, *args.split())
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, "")


@pytest.mark.stress
def test_a_closed_pipe_does_not_stop_the_work_half_way(reeve, closed_pipe):
    (reeve.directory / "broken.json").write_text("{]\n")
    (reeve.directory / "good.json").write_text(lines(ran("p", 0, 1)))
    files = "broken.json", "good.json"
    assert run_into(reeve, None, "import", "watch", *files, stderr=closed_pipe).returncode == 2
    assert len(reeve.rows("pods")) == 1

    done = run_into(reeve, closed_pipe, "check", "--publish=a=CRITICAL:x", "--record")
    assert done.returncode == 2 and "Broken pipe" in done.stderr
    assert reeve.sql("SELECT status FROM health_changes") == [{"status": "CRITICAL"}]


def test_no_file_takes_the_place_of_a_closed_stream(reeve):
    (reeve.directory / "small.yaml").symlink_to(ROOT / "examples/sim/small.yaml")
    script = '"$0" sim -f small.yaml --until 1m --events events.txt >&-'
    options = {"cwd": reeve.directory, "env": reeve.environment(), "capture_output": True}
    done = subprocess.run(["sh", "-c", script, BINARY], **options)
    assert done.returncode == 1 and b"cannot write the output" in done.stderr
    assert "cost" not in (reeve.directory / "events.txt").read_text()


@pytest.mark.parametrize("kind", ["watch", "audit", "nerc", "sacct"])
def test_a_mistyped_file_makes_no_ledger(reeve, kind):
    assert "typo: No such file" in reeve.run("import", kind, "typo", status=2).stderr
    assert "home: " in reeve.run("import", kind, "home", status=2).stderr
    assert not reeve.ledger.exists()


@pytest.mark.parametrize("kind", ["watch", "audit", "nerc", "sacct"])
def test_an_import_shows_progress_on_a_terminal(reeve, kind):
    screen, terminal = pty.openpty()
    command, options = [BINARY, "import", kind, "-"], {"stdin": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, stderr=terminal, env=reeve.environment(), **options) as process:
        os.close(terminal)
        deadline = time.monotonic() + 60
        while not select.select([screen], [], [], 0.05)[0]:
            assert time.monotonic() < deadline, "no progress was shown"
            process.stdin.write(b"\n" * 4096)
        shown = os.read(screen, 4096)
    os.close(screen)
    assert shown.startswith(b"\r\033[Kimporting")


def test_a_dry_run_of_check_writes_no_manifest(reeve):
    args = "check", "--learn", "--manifest", "manifest.yaml"
    (reeve.directory / "manifest.yaml").write_text("kept")
    assert reeve.run(*args, "--dry-run").stdout
    assert (reeve.directory / "manifest.yaml").read_text() == "kept"


def test_a_dry_run_of_check_clears_no_event_log(reeve, programs):  # noqa: F811
    boot = "1 | 01/02/2026 | 03:04:05 | System Event #0x83 | OEM System boot event | Asserted"
    programs("ipmitool", f'echo "$*" >>{reeve.directory}/calls; echo "{boot}"; echo "{boot}"')
    for flags, cleared in (["--dry-run"], False), ([], True):
        reeve.run("check", "ipmi-sel", "--set=ipmi-sel.clear_over=1", *flags)
        assert ("sel clear" in (reeve.directory / "calls").read_text()) == cleared


def test_a_dry_run_of_check_kills_nothing(reeve, nvml, host_processes):  # noqa: F811
    (reeve.directory / "dev").mkdir()
    with open(reeve.directory / "dev/nvidia0", "w") as device:
        holder = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=device)
    with holder:
        args = "gpu-processes", "--set=gpu-processes.kill=true", "--set=gpu-processes.wait=0"
        reeve.run("check", *args, "--dry-run", env=nvml(pids_0=holder.pid), status=2)
    assert holder.returncode == 0


@pytest.mark.parametrize(
    "text, message",
    [
        ("\ntz: Mars/Olympus", 'c.yaml:2: tz: unknown time zone "Mars/Olympus"'),
        ("namespaces:\n- a\n- Bad/Name", 'c.yaml:3: namespaces: "Bad/Name" is not the name'),
        ("rates: [a, b]", 'c.yaml:1: "rates" takes one value'),
        ("tz: UTC\nTZ: UTC", 'c.yaml:2: "tz" is given twice'),
        ("ledger: ~/none.db", "/home/none.db: there is no ledger here"),
    ],
)
def test_a_fault_in_the_config_file_is_named(reeve, text, message):
    (reeve.directory / "c.yaml").write_text(text)
    done = reeve.run("pods", "--config", "c.yaml", status=2, env={"REEVE_LEDGER": None})
    assert message in done.stderr


@pytest.mark.parametrize(
    "text, says",
    [
        (
            "namespaces: " + ",".join(f"n{i}" for i in range(500_000)),
            ":1: .* more than 20000 names",
        ),
        ("annotations:\n" + "- a\n" * 20_001, ":20002: .* more than 20000 names"),
        ("serve: " + "[" * 100_000, ":1: .*(nested|deep)"),
    ],
    ids=["commas", "items", "nesting"],
)
def test_a_config_file_past_a_limit_is_refused(reeve, text, says):
    (reeve.directory / "c.yaml").write_text(text)
    capped.refused(reeve, "pods", "--config", "c.yaml", says="c.yaml" + says)


def test_usage_takes_a_token_for_a_server(reeve):
    load(reeve, ran("p", 0, 3600))
    (reeve.directory / "token").write_text(SECRET)
    server = Server(reeve, "--token-file", "token")
    assert reeve.rows("usage", "--token-file", "token", "--ledger", server.url) == reeve.rows(
        "usage"
    )


def test_the_demo_never_joins_a_database_that_has_records(reeve, postgres):
    reeve.ledger = postgres.new_ledger()
    load(reeve, ran("real", 0, 1))
    assert "has records" in reeve.run("demo", "--ledger", reeve.ledger, status=2).stderr
    assert [row["name"] for row in reeve.rows("pods")] == ["real"]


def test_the_config_file_gives_defaults(reeve):
    load(reeve, ran("p", 0, 3600), ran("q", 0, 3600, namespace="b"))
    config = reeve.home / "reeve.yaml"
    config.write_text(
        f"\ufeffLedger: ../ledger.db\r\nnamespaces: [b]\r\nrates: {ROOT}/examples/rates.yaml"
    )
    reeve.env["REEVE_LEDGER"] = None
    assert {line["project"] for line in reeve.rows("bill", "--config", config)} == {"b"}
    assert {line["project"] for line in reeve.rows("bill", "--config", config, "-n", "a")} == {"a"}
    config.write_text("tz: UTC\nleger: x\n")
    assert (
        'reeve.yaml:2: unknown key "leger"'
        in reeve.run("pods", "--config", config, status=2).stderr
    )


def test_the_demo_is_what_the_readme_shows_and_touches_no_ledger(reeve):
    shown = reeve.run("demo", env={"TMPDIR": reeve.home}).stdout
    assert "synthetic" in shown and not reeve.ledger.exists() and not any(reeve.home.iterdir())
    quoted = (ROOT / "README.md").read_text().partition("```text\n")[2].partition("```")[0]
    assert quoted and set(quoted.splitlines()) - {"..."} <= set(shown.splitlines())


def test_the_demo_keeps_a_new_ledger_that_agrees_with_it(reeve):
    shown = reeve.run("demo", "--ledger", reeve.ledger, "--seed", "7", "--step", "1").stdout
    rates = ["--rates", ROOT / "examples/rates.yaml", "--month", "2026-09"]
    total = sum(line["cost"] for line in reeve.rows("bill", *rates, parse_float=Decimal))
    assert f"total {total} USD" in shown
    assert f"would have been {total}, off by 0.000%" in shown
    assert "exists already" in reeve.run("demo", "--ledger", reeve.ledger, status=2).stderr
