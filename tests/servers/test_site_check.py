"""check-site, on loopback servers."""

import base64
import contextlib
import json
import ssl
import threading
from datetime import UTC, datetime, timedelta

import pytest
import trustme

from support.commands import refusal, run, twiceshy
from support.http import serving
from support.shop import IncidentHandle
from twiceshy.sandbox.processes import LOOPBACK, free_port

HTML = {"Content-Type": "text/html"}
HARDENED = HTML | {
    "Strict-Transport-Security": "max-age=63072000",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}


def page(html, headers=HTML):
    return 200, html.encode(), headers


def redirect(to):
    return 302, b"", {"Location": to}


@contextlib.contextmanager
def site(pages, tls=None):
    """Yields its address, and the paths that were asked for."""
    asked = []

    def answer(request, _):
        asked.append(request.path)
        return pages(request) if callable(pages) else pages.get(request.path, (404, b""))

    with serving(answer, tls=tls) as address:
        yield f"http{'s' * bool(tls)}://{address}", asked


def check(url, *flags, exits=0):
    return json.loads(run("check-site", url, *flags, "-o", "json", exits=exits, NO_PROXY="*", no_proxy="*").stdout)


def errors(result):
    return sorted((each["check"], each["message"]) for each in result["findings"] if each["level"] == "error")


@pytest.fixture
def certified(tmp_path):
    """Gives a server's TLS settings, and the flags that trust them."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def issue(days):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(LOOPBACK, not_after=datetime.now(UTC) + timedelta(days)).configure_cert(tls)
        return tls, ("--ca-file", tmp_path / "ca.pem")

    return issue


def test_a_broken_link_names_each_page_that_has_it_and_a_port_needs_no_scheme():
    pages = {"/": page('<a href="/a">a</a><a href="/gone">b</a>'), "/a": page('<a href="/gone">b</a>')}
    with site(pages) as (url, _):
        ((kind, message),) = errors(check(url.removeprefix("http://"), exits=None))
    assert (kind, message.startswith("/gone, on the pages /, /a, ")) == ("link", True)


def test_broken_links_and_assets_are_found_and_no_other_site_is_asked():
    with site({}) as (elsewhere, strayed):
        pages = {
            "/": redirect("/shop/"),
            "/shop/": page(
                f'<a href="cart#top">a</a><a href="{elsewhere}/x">b</a><a href="mailto:a@example.com">c</a>'
                '<a href="/out">d</a><a href="/admin">e</a><img src="logo.png"><a href="http://[">f</a>'
            ),
            "/shop/cart": page('<link rel="stylesheet" href="/gone.css"><a href="pay">a</a><a href="/shop/">b</a>'),
            "/shop/logo.png": (200, b"png"),
            "/shop/pay": (500, b""),
            "/out": redirect(elsewhere),
            "/admin": (403, b""),
        }
        with site(pages) as (url, asked):
            result = check(url, exits=1)
    assert errors(result) == [
        ("asset", "/gone.css, on the page /shop/cart, answers 404"),
        ("link", "/shop/pay, on the page /shop/cart, answers 500"),
    ]
    assert (result["status"], result["redirects"]) == (200, [{"status": 302, "to": f"{url}/shop/"}])
    assert "lacks X-Content-Type-Options" in str(result["findings"])
    assert (strayed, len(asked)) == ([], len(set(asked)))


@pytest.mark.parametrize(
    ("days", "found"), [(90, []), (5, [("warning", "expires on")]), (-1, [("error", "has expired")])]
)
def test_a_certificate_is_judged_by_its_expiry(certified, days, found):
    tls, trusting = certified(days)
    with site({"/": page("hello", HARDENED)}, tls) as (url, _):
        result = check(url, *trusting, exits=int(days < 0))
        assert "not trusted" in errors(check(url, exits=1))[0][1]
    assert len(result["findings"]) == len(found)
    for each, (level, words) in zip(result["findings"], found, strict=True):
        assert (each["check"], each["level"], words in each["message"]) == ("certificate", level, True)


def test_a_downgrade_a_loop_and_a_closed_port_are_errors(certified):
    tls, trusting = certified(90)
    with site({"/": page(""), "/loop": redirect("/loop")}) as (plain, _), site({"/": redirect(plain)}, tls) as (url, _):
        assert "from HTTPS to plain HTTP" in errors(check(url, *trusting, exits=1))[0][1]
        assert "more than 10 times" in errors(check(f"{plain}/loop", exits=1))[0][1]
    assert errors(check(f"http://{LOOPBACK}:{free_port()}", exits=1))[0][0] == "status"


def test_an_endless_site_is_stopped_by_each_limit():
    with site(lambda request: page(f'<a href="{request.path}x">on</a>{" " * 1000}')) as (url, asked):
        result = check(url, "--max-pages", "3")
        assert (result["pages"], result["limitsReached"], len(asked)) == (3, ["the limit of 3 pages"], 4)
        assert check(url, "--max-bytes", "2500")["limitsReached"] == ["the limit of 2500 bytes"]
    done = threading.Event()
    with site(lambda _: (done.wait(60), page(""))[1]) as (url, _):
        result = check(url, "--timeout", "1s", exits=1)
        done.set()
    assert (result["limitsReached"], "did not answer in time" in errors(result)[0][1]) == (
        ["the time limit of 1s"],
        True,
    )


def test_addresses_are_asked_for_as_a_browser_would_ask():
    html = """<meta charset=latin1><a href="/café">a</a><a href="/q?a=1&copy=2&amp;b=3">b</a>
        <img src="/img?url=%2Fa%2Fb.png"><template><img src="{{src}}"></template><a href="/forgot-password">c</a>
        <img srcset="/a.png 480w,\n/w_1,h_2/b.png 2x,/c.png, data:image/png;base64,AAAA 3x">"""

    def pages(request):
        if not request.headers["Cookie"]:
            return 302, b"", {"Location": "/", "Set-Cookie": "seen=1"}
        return (200, html.encode("latin1"), HTML) if request.path == "/" else (404, b"")

    with site(pages) as (url, asked):
        result = check(url, exits=1)
    wanted = "/ /caf%C3%A9 /q?a=1&copy=2&b=3 /img?url=%2Fa%2Fb.png /forgot-password /a.png /w_1,h_2/b.png /c.png"
    assert set(asked) == set(wanted.split())
    assert ("link", "/forgot-password, on the page /, answers 404") in errors(result)


def test_a_page_that_answers_and_never_ends_is_slow_and_not_down():
    done = threading.Event()

    def stalling(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 999\r\n\r\n<p>")
        return done.wait(60) and page("")

    with site(stalling) as (url, _):
        result = check(url, "--timeout", "3s")
        done.set()
    assert (result["status"], "did not finish loading" in str(result["findings"])) == (200, True)


def test_a_password_in_the_address_is_sent_and_never_shown():
    expected = f"Basic {base64.b64encode(b'me:hunter2').decode()}"

    def guarded(request):
        return page('<img src="/a.png">') if request.headers["Authorization"] == expected else (401, b"")

    with site(guarded) as (url, _):
        result = check(url.replace("://", "://me:hunter2@"))
    assert (result["status"], result["checked"], "hunter2" in str(result)) == (200, 2, False)


@pytest.mark.parametrize("url", ["file:///etc/hosts", "http://", "two words", "http://127.0.0.1:port"])
def test_what_is_no_web_address_is_refused(url):
    (line,) = run("check-site", url, exits=2).stderr.splitlines()
    assert "URL" in line


def test_findings_become_an_incident_whose_address_the_operator_does_not_fetch(shop):
    shop.deploy()
    with site({"/": (503, b"")}) as (url, asked):
        assert "no deploy/nothing" in refusal(shop, "check-site", url, "--open-incident", "deploy/nothing")
        assert "Opened an Incident" in twiceshy(shop, "check-site", url, "--open-incident", "deploy/web", exits=1)
        (opened,) = shop.api.find("Incident")
        IncidentHandle(shop, opened["metadata"]["name"]).reaches("Escalated", "NoPolicy")
    assert (opened["spec"]["target"]["name"], opened["spec"]["findings"][0]) == (
        "web",
        f"status: {url}/ answers 503",
    )
    assert asked == ["/"]
