"""web_fetch, on every host. Every name leads to the test's own server, and nothing is sent elsewhere."""

import gzip
import os
from contextlib import aclosing

import pytest

from host_agent import EndpointError, create_endpoint
from host_agent.core.secrets import protect
from host_agent.hosts.web.addresses import is_public
from tests.host_agent.endpoints.asking import ask
from tests.host_agent.web_site import MADE_UP, OWN, OWN_AS_IPV6, Site

pytestmark = pytest.mark.anyio


@pytest.fixture
def site(call_tool, tmp_path):
    call_tool.allow(mode="bypass")
    with Site(tmp_path) as server, server.as_whole_network():
        yield server


@pytest.fixture
def public_site(site):
    """The server's IPv4 address passes for a public one. Its IPv6 spelling does not."""
    with site.as_public():
        yield site


@pytest.fixture
def proxied(site):
    """The server is also the proxy, and answers every tunnel itself."""
    os.environ |= {"https_proxy": f"{OWN}:{site.server_port}", "all_proxy": "socks://unused"}
    site.pages["/"] = 200, {}, b"safe"
    return site


def test_only_public_addresses_pass():
    private = "127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 192.0.0.100"
    private += " ::1 :: fe80::1%1 fd00::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::"
    assert not any(map(is_public, private.split()))
    assert all(map(is_public, ["11.22.33.44", "2600::1", "64:ff9b::11.22.33.44"]))


@pytest.mark.parametrize("name", [OWN, "docs.test", f"[{OWN_AS_IPV6}]"])
async def test_loopback_is_refused_even_in_bypass_mode(call_tool, site, name):
    result = await call_tool("web_fetch", url=site.url(host=name))
    assert (result.failure, site.requests) == ("refused", [])


@pytest.mark.parametrize("name", ["inner.test", "mixed.test"])
async def test_a_redirect_to_a_private_address_is_refused(call_tool, public_site, name):
    public_site.pages["/"] = 302, {"Location": public_site.url("/b", name)}, b""
    assert "private or loopback" in (await call_tool("web_fetch", url=public_site.url())).text
    assert public_site.requests == ["docs.test/"]


async def test_each_host_is_approved_and_then_looked_up_once_a_request(call_tool, public_site):
    site = public_site
    site.pages["/"] = 301, {"Location": "/a"}, b""
    site.pages["/a"] = 307, {"Location": site.url("/b", "other.test")}, b""
    site.pages["/b"] = 200, {}, "灯".encode()
    call_tool.allow()
    assert "--allow web" in (await call_tool("web_fetch", url=site.url())).text
    assert site.lookups == []
    call_tool.decide("once")
    assert (await call_tool("web_fetch", url=site.url())).text == f"[{site.url('/b', 'other.test')}]\n灯"
    assert call_tool.asked == [("web", "docs.test"), ("web", "other.test")]
    assert site.lookups == ["docs.test", "docs.test", "other.test"]


async def test_a_certificate_is_checked_against_the_name(call_tool, public_site):
    public_site.pages["/"] = 200, {}, b"safe"
    url = public_site.url().replace("http", "https")
    assert (await call_tool("web_fetch", url=url)).text.endswith("safe")
    assert "CERTIFICATE_VERIFY" in (await call_tool("web_fetch", url=url.replace("docs", "other"))).text


@pytest.mark.parametrize("answer", [[], ["0.0.0.0", "::"], [MADE_UP, "fdfe::1"], ["11.22.33.44"]])
@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_proxy_is_given_the_name_and_only_for_https(call_tool, proxied, scheme, answer):
    proxied.answers["docs.test"] = answer
    result = await call_tool("web_fetch", url=f"{scheme}://docs.test/")
    assert (result.text, proxied.requests) == ("[https://docs.test/]\nsafe", ["docs.test:443", "docs.test/"])


async def test_plain_http_goes_straight_to_an_address_that_was_checked(call_tool, proxied, public_site):
    assert (await call_tool("web_fetch", url=proxied.url())).text.endswith("safe")
    os.environ["no_proxy"] = "docs.test"
    assert (await call_tool("web_fetch", url=proxied.url().replace("http", "https"))).text.endswith("safe")
    assert proxied.requests == ["docs.test/"] * 2


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("docs.test", ["192.168.1.1"]),
        ("docs.test", [MADE_UP, OWN]),
        ("docs.test", ["fd00::1"]),
        (MADE_UP, [MADE_UP]),
        ("0.0.0.0", ["0.0.0.0"]),
        *((name, [MADE_UP]) for name in ("router", "nas.lan", "a.localhost", "esp32.LOCAL.")),
        # Windows does not resolve these spellings, but a proxy may.
        *((name, []) for name in ("2130706433", "127.1", "0x7f.0x1", "router")),
    ],
)
async def test_a_proxy_is_no_way_to_a_private_address(call_tool, proxied, name, answer):
    proxied.answers[name.lower()] = answer
    assert (await call_tool("web_fetch", url=f"https://{name}/")).failure in ("refused", "unavailable")
    assert proxied.attempts == []


async def test_a_proxy_that_catches_made_up_addresses_needs_no_setting(call_tool, site):
    site.answers = {"docs.test": [MADE_UP], "other.test": [MADE_UP]}
    site.pages["/"] = 200, {}, b"safe"
    site.pages["/old"] = 301, {"Location": site.url("/old")}, b""
    assert (await call_tool("web_fetch", url=site.url())).text.endswith("safe")
    assert "only without https" in (await call_tool("web_fetch", url=site.url("/old"))).text
    # What a private server under a public name would give.
    assert "CERTIFICATE_VERIFY" in (await call_tool("web_fetch", url=site.url(host="other.test"))).text
    assert site.requests == ["docs.test/", "docs.test/old"]


async def test_a_proxy_that_fails_is_named_without_its_password(call_tool, proxied):
    proxied.answers["docs.test"] = []
    for proxy in ("socks://li:hunter2@proxy", "http://li:hunter2", f"http://li:hunter2@{OWN}:1"):
        os.environ["https_proxy"] = proxy
        result = await call_tool("web_fetch", url="https://docs.test/")
        assert (result.failure, "proxy" in result.text, "hunter2" in result.text) == (
            "unavailable",
            True,
            False,
        )


@pytest.mark.parametrize("answer", [[], [MADE_UP]])
async def test_a_library_comes_through_a_proxy_with_no_more_approval(call_tool, proxied, workspace, answer):
    (workspace / "a.ino").write_text("")
    call_tool.allow("web")
    proxied.answers["docs.test"] = answer
    proxied.pages["/Big.zip"] = 200, {"Content-Length": str(2**30)}, b""
    result = await call_tool("install_library", project=".", names=["https://docs.test/Big.zip"])
    assert "over 256 MiB" in result.text
    assert (await call_tool("install_library", project=".", names=["http://docs.test/Big.zip"])).failure
    assert proxied.requests == ["docs.test:443", "docs.test/Big.zip"]


async def test_a_model_is_reached_through_the_one_proxy_that_applies(proxied):
    async with aclosing(create_endpoint(base_url="https://docs.test/v1")) as endpoint:
        with pytest.raises(EndpointError, match="answered 404"):
            await ask(endpoint)
    assert proxied.requests == ["docs.test:443", "docs.test/v1/chat/completions"]


async def test_html_becomes_markdown(call_tool, public_site):
    html = '<meta charset="gb2312"><script>x</script><h1>引脚镕</h1><a href="b">LED_PIN</a><pre>a *b;</pre>'
    headers = {"Content-Type": "text/html", "Content-Encoding": "gzip"}
    public_site.pages["/"] = 200, headers, gzip.compress(html.encode("gbk"))
    text = (await call_tool("web_fetch", url=public_site.url())).text
    assert text.partition("\n")[2] == f"# 引脚镕\n\n[LED_PIN]({public_site.url('/b')})\n\n```\na *b;\n```"


async def test_html_that_would_take_hours_is_given_up(call_tool, public_site, mocker):
    mocker.patch("host_agent.hosts.web.download.CONVERT_TIMEOUT_S", 0.3)
    public_site.pages["/"] = 200, {"Content-Type": "text/html"}, b"<ol>" + b"<li>a</li>" * 400_000
    assert "too tangled" in (await call_tool("web_fetch", url=public_site.url())).text


@pytest.mark.parametrize("packing", ["identity", "gzip"])
async def test_a_huge_page_is_cut_and_comes_in_pieces(call_tool, public_site, packing):
    body = b"a" * 2**24
    public_site.pages["/"] = (
        200,
        {"Content-Encoding": packing},
        gzip.compress(body) if packing == "gzip" else body,
    )
    assert "offset=15000" in (await call_tool("web_fetch", url=public_site.url())).text
    last = await call_tool("web_fetch", url=public_site.url(), offset=2**22 - 2)
    assert last.text.endswith("]\naa\n[The page goes on, past the limit for a download.]")
    assert public_site.requests == ["docs.test/"]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ((404, {}, b""), "answered 404"),
        ((302, {"Location": "/"}, b""), "redirects more than"),
        ((302, {"Location": "file:///a"}, b""), "not an http"),
        ((200, {"Content-Type": "application/pdf"}, b"%PDF"), "not text"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b"abc")[:-9]), "cut short"),
        ((200, {"Content-Encoding": "br"}, b"a"), "packed with br"),
        ((200, {"Content-Length": "9"}, b"a"), "Cannot fetch"),
    ],
)
async def test_a_bad_answer_is_named(call_tool, public_site, page, expected):
    public_site.pages["/"] = page
    result = await call_tool("web_fetch", url=public_site.url())
    assert result.failure
    assert expected in result.text


async def test_a_bad_address_goes_nowhere(call_tool, public_site):
    protect("made-up-for-the-web-test")
    urls = ["docs.test", "http://", public_site.url(host="a:b@docs.test"), "http://docs.test:99999"]
    for url in [*urls, public_site.url("/?made-up-for-the-web-test")]:
        assert (await call_tool("web_fetch", url=url)).failure in ("bad_input", "refused")
    assert public_site.lookups == []
