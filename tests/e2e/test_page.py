"""The web page, in a real Chromium. An error of a script, or a breach of policy, fails a test."""

import contextlib
import csv
from urllib.parse import urlencode, urlsplit

import pytest

import scene
from accounted import account, job
from printed import at, load, ran
from runner import Reeve, eventually
from scene import HOSTILE, HOUR
from served import Server
from test_serve_cluster import LIST_PODS, RATES, token_for

pytest.importorskip("selenium", reason="apt-get install python3-selenium")

from selenium.webdriver import ActionChains, Keys  # noqa: E402

from browser import chromium  # noqa: E402

TOKEN_REVIEWS = "/apis/authentication.k8s.io/v1/tokenreviews"


@pytest.fixture(scope="module")
def opened(require, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chromium")
    with chromium(require("chromium"), require("chromedriver"), folder) as browser:
        yield browser


@pytest.fixture
def page(opened):
    opened.emulate()
    yield opened
    assert opened.errors() == []


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with contextlib.closing(Reeve(tmp_path_factory.mktemp("page"))) as reeve:
        yield Server(reeve, *scene.fill(reeve))


def address(server, path="", **keys):
    return f"{server.url}/#/{path}?{urlencode(keys)}".rstrip("?")


def colours(page, chart=0):
    """Those that are painted along a level line near the foot of a chart, as 0xAABBGGRR."""
    return page.run(
        """const canvas = document.querySelectorAll('.plot')[arguments[0]].querySelector('canvas');
        const {data} = canvas.getContext('2d').getImageData(0, canvas.height - 40, canvas.width, 1);
        return [...new Set(new Uint32Array(data.buffer))]""",
        chart,
    )


def test_the_overview_draws_and_zooms(page, server):
    page.open(address(server))
    assert "CPU cores requested 44% 5.28 of 12" in page.text(".tiles")
    assert page.text(".legend").startswith("astro 4.5 bio 0.75")
    assert 0xFFD4804A in colours(page), "the first namespace's area is not painted"
    drag = ActionChains(page.driver, duration=0).click_and_hold(page.find(".plot"))
    page.act(drag.move_by_offset(100, 0).release().perform)
    assert "from=2026-03-01T01" in page.driver.current_url
    assert page.text(".legend").startswith("astro 4 bio 1 Capacity")
    page.click("All").click("bio")
    assert page.text(".legend").startswith("bio 0.75 Capacity")
    page.act(page.driver.back)
    assert "astro" in page.text(".legend")


def test_without_rates_every_project_is_listed_with_its_jobs(page, reeve):
    load(reeve, *(ran(f"p{n}", 0, HOUR, namespace=f"n{n}") for n in range(1001)))
    account(reeve, job(1, 0, HOUR))
    page.open(address(Server(reeve), "projects", month="2026-03"))
    rows = page.run("return [...document.querySelectorAll('tbody tr')].map(row => row.innerText)")
    assert len(rows) == 1002
    assert ["vision", "0", "1", "1", "1", "0"] in [row.split() for row in rows]


def test_from_budget_to_invoice_to_pod(page, server):
    page.open(address(server, "projects"))
    assert page.rows("Projects")[0] == ["astro", "58.00", "90%", "145% of 40.00 18.00 over"]
    page.click("astro")
    assert page.rows("Invoice")[0] == ["cpu", "18", "core-hour", "1", "18.00"]
    links = page.run("return [...document.querySelectorAll('main a.button')].map(a => a.href)")
    printable, lines, explained = (
        server.get("{0.path}?{0.query}".format(urlsplit(link))).text for link in links
    )
    assert "58.00" in printable and "train" in explained
    assert sum(float(row["cost"]) for row in csv.DictReader(lines.splitlines())) == 58
    page.click("next")
    assert ["queued", "", "1 Mar 2026, 01:00:00", "2 h", ""] in page.rows("Timeline")
    page.open(address(server, "project", project="vision")).click("7")
    assert "SlurmJob" in page.text("h2")


def test_queues_and_nodes(page, server):
    page.open(address(server, "queues", at=at(2.5 * HOUR)))
    assert page.rows("Queues")[1][:4] == ["astro", "1", "1", "4 of 4 2 guaranteed"]
    first = page.rows("Waiting applications")[0]
    assert (first[0], first[4]) == ("next", "1 h 30 min") and "queue max" in first[5]
    assert [row[0] for row in page.click("bio").rows("Waiting applications")] == ["huge"]
    assert "is not in force" in page.click("Latest").text(".notice")
    assert page.click("Nodes").rows("Nodes")[0][:2] == ["gpu", "xid: CRITICAL"]


VIEWS = [
    ("", {}),
    ("queues", {"at": at(2.5 * HOUR)}),
    ("projects", {}),
    ("project", {"project": HOSTILE}),
    ("pods", {}),
    ("jobs", {}),
    ("trace", {"what": f"uid-{HOSTILE}"}),
    ("nodes", {}),
    ("node", {"node": "gpu"}),
    ("node", {"node": HOSTILE}),
    ("", {"cluster": HOSTILE}),
]


def test_hostile_text_stays_text_and_fits_a_narrow_screen(page, server):
    page.emulate(width=340)
    for path, keys in VIEWS:
        page.open(address(server, path, **keys))
        assert HOSTILE in page.run("return document.querySelector('main').textContent"), path
        assert page.run("return [window.hit, document.images.length]") == [None, 1], path
        assert page.run("return document.documentElement.scrollWidth") <= 340, path
    fetched = page.run("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert fetched and all(url.startswith(server.url) for url in fetched)


def test_by_keyboard_alone(page, server):
    page.driver.get("about:blank")
    page.open(address(server)).press(Keys.TAB, Keys.ENTER)
    assert page.driver.switch_to.active_element.tag_name == "main"
    page.run("document.querySelector('.chart:last-child .legend a').focus()")
    page.press(Keys.SHIFT, Keys.TAB, Keys.NULL, Keys.HOME, Keys.PAGE_DOWN * 7, Keys.ARROW_RIGHT)
    assert "1 min from 1 Mar 2026, 02:21" in page.text(".chart:last-child")
    assert page.text(".chart:last-child .legend") == "astro 1 bio 2"
    page.act(lambda: page.press(Keys.ENTER))
    assert page.text(".heading") == "Queues At 1 Mar 2026, 02:21:30 UTC"
    page.act(lambda: page.press(Keys.TAB, Keys.HOME))
    assert "00:00:00" in page.text(".heading")
    assert page.driver.switch_to.active_element.get_attribute("id") == "slider"


def test_dark_mode(page, server):
    def brightness(style):
        colour = page.run("return getComputedStyle(document.body)[arguments[0]]", style)
        return max(map(int, colour[4:-1].split(",")))

    page.open(address(server))
    assert brightness("color") < 80 and brightness("backgroundColor") > 220
    page.act(lambda: page.emulate(scheme="dark"))
    assert brightness("color") > 220 and brightness("backgroundColor") < 80


@pytest.mark.parametrize("store", ["sqlite"])
def test_an_empty_ledger_says_what_to_do_and_fills_by_itself(page, reeve, store):
    load(reeve)
    server = Server(reeve)
    for path, advice in {
        "nowhere": "names no view",
        "guard": "reeve guard plan",
        "compare": "reeve sim --out",
        "trace?what=p": "a Slurm job's id",
        **dict.fromkeys(["queues", "projects", "pods", "nodes"], "reeve record"),
    }.items():
        assert advice in page.open(address(server, path)).text(".empty"), path
    page.run("const later = setTimeout; setTimeout = (act, wait) => later(act, wait / 20)")
    assert "reeve record" in page.click("Overview").text(".empty")
    load(reeve, ran("p", 0, HOUR))
    eventually(lambda: "CPU cores requested" in page.text(), "the page to refresh")
    scene.watch(reeve, (0, 1000), (2000, 2 * HOUR))
    assert "1 gap in the recording" in page.open(address(server)).text()
    assert "Not recording" in page.text("#status")
    assert any(pixel >> 24 == 153 for pixel in colours(page, 3)), "the gap is not shaded"
    assert "--rates" in page.click("Projects").text("p.notice")
    assert page.rows("Use") == [["a", "1", "1", "1", "0"]]
    server.stop()
    assert "cannot be reached" in page.click("Nodes").text("h1")


def token_field(page):
    return eventually(lambda: page.run("return document.querySelector('[name=token]')"), "the form")


def test_two_simulations_behind_a_login(page, reeve):
    (reeve.directory / "token").write_text("open-sesame-0123456789\n")
    small, large = scene.simulate(reeve, "small", 1), scene.simulate(reeve, "large", 2)
    server = Server(reeve, "--ledger", small, "--compare", large, "--token-file", "token")
    page.driver.get(address(server, "compare"))
    token_field(page).send_keys("<b>wrong", Keys.ENTER)
    eventually(lambda: "The token is wrong" in page.text("html"), "the refusal")
    assert not page.driver.get_cookies()
    page.act(lambda: page.find("[name=token]").send_keys("open-sesame-0123456789", Keys.ENTER))
    assert "Simulated" in page.text("#status")
    assert ["Longest wait", "10 min", "0 s", "−10 min (100%)"] in page.rows("Outcome")
    assert "small (small.db) 1 large (large.db) 2" in page.text(".chart:last-child")
    [cookie] = page.driver.get_cookies()
    assert cookie["httpOnly"] and page.run("return document.cookie") == ""
    page.find("footer a").click()
    assert token_field(page)
    assert not page.driver.get_cookies()


@pytest.mark.long
@pytest.mark.stress
def test_a_tenant_signs_in_by_kubernetes_and_sees_a_closed_month(page, reeve, cluster, namespace):
    load(reeve, ran("mine", 0, HOUR, namespace=namespace), ran("theirs", 0, 3 * HOUR))
    (reeve.directory / "r.yaml").write_text(RATES + "\nprojects: {label: team}")
    reeve.run("bill", "--rates", "r.yaml", "--month=2026-03", "--close", "--force")
    nobody, tenant = token_for(cluster.api), token_for(cluster.api, [LIST_PODS], namespace)
    review = cluster.api.post(TOKEN_REVIEWS, {"spec": {"token": tenant}})
    user = review["status"]["user"]["username"]
    flags = "--token-review", "--kubeconfig", cluster.kubeconfig, "--rates", "r.yaml"
    server = Server(reeve, *flags)

    page.driver.get(address(server, "projects"))
    page.act(lambda: token_field(page).send_keys(nobody, Keys.ENTER))
    assert page.text("h1") == "You may not see this"
    page.find("a[href=logout]").click()
    page.act(lambda: token_field(page).send_keys(tenant, Keys.ENTER))
    assert user in page.text("footer")
    assert [row[:2] for row in page.click("Projects").rows("Projects")] == [[namespace, "1.00"]]
    assert "no invoice" in page.text(".tiles")
    assert page.click(namespace).rows("Invoice")[0] == ["cpu", "1", "core-hour", "1", "1.00"]
    page.driver.delete_all_cookies()
