"""WiFi, sockets, HTTP and the time of day in ESP32 sketches."""

import re
import shutil
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

import certifi
import pytest

from device_tools.simulate.prepare import prepare
from device_tools.testing.pytest_plugin.board import BoardUnderTest
from simulator.errors import FirmwareCrash


class Board(BoardUnderTest):
    def says(self, *cases: str) -> str:
        """What they print, one after the other."""
        said = []
        for case in cases:
            self.write(case + "\n")
            said += self.expect(re.compile(r"(?s)(.*?)done\n"), timeout=20)[1].split()
        return " ".join(said)

    @property
    def warnings(self) -> str:
        return dict(self.logs())["Firmware and warnings"].partition("\n")[2]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = shutil.copytree(
        Path(__file__).with_name("wireless"), tmp_path_factory.mktemp("net") / "wireless"
    )
    return prepare(folder, board="esp32")


@pytest.fixture
def esp(prepared):
    with closing(prepared.start()) as device:
        board = Board(device, "esp32", prepared)
        board.expect("ready\r\n")
        yield board


@pytest.mark.parametrize(
    ("cases", "said"),
    [
        ("status join status", "254 0.0.0.0 3 192.168.1.100"),
        ("join details", "家 -55 192.168.1.1 192.168.1.255 24:0A:C4:00:01:10"),
        ("fixed_address join status", "3 10.0.0.7"),
        ("multi", "0 1 3 lab"),
        ("scan", "-1 1 Wokwi-GUEST 1"),
        ("access_point", "0 1 192.168.4.1"),
        ("radio_on get", "-1 connection refused"),
        ("join own_server", "0 1 2 h 1 hi 0"),
        ("join udp", "48 123 36"),
        ("join serve fetch_own", "200 -1 20000 0.0.0.0"),
    ],
)
def test_a_program_says_what_it_would_on_the_chip(esp, cases, said):
    assert esp.says(*cases.split()) == said


def test_events_follow_a_drop_and_the_return(esp):
    assert esp.says("events", "join") == "101 110 112 115 192.168.1.100"
    esp.set_wifi(False)
    assert esp.says("status") == "113 200 5 0.0.0.0"
    esp.set_wifi(True)
    esp.wait(2)
    assert esp.says("radio_off") == "112 115 192.168.1.100 113 8 111"


def test_it_stays_away_when_told_not_to_rejoin(esp):
    esp.says("no_rejoining", "join")
    esp.set_wifi(False)
    esp.set_wifi(True)
    esp.wait(5)
    assert esp.says("status") == "5 0.0.0.0"


def test_flash_remembers_the_network(esp):
    esp.says("join")
    esp.reset()
    esp.expect("ready\r\n")
    assert esp.says("status", "join_stored") == "254 0.0.0.0 3 家"


def test_the_radio_takes_adc2_while_it_is_on(esp):
    esp.pin(4).hold(3.3)
    assert esp.says("adc2", "radio_on", "adc2", "radio_off", "adc2") == "4095 0 4095"


def test_a_socket_before_wifi_is_a_crash(esp):
    with pytest.raises(FirmwareCrash, match=r"(?s)before WiFi\.begin.*wireless\.ino"):
        esp.says("get")


def test_requests_carry_their_headers_and_bodies(esp):
    esp.answer_http("/log", status=201, headers={"X-Count": "7"}, body="kept")
    assert esp.says("join", "post") == "201 4 7 kept 201 4 7 kept"
    for number in (1, 22):
        headers = {"Authorization": "Basic bWU6cHc=", "Content-Type": "application/json"}
        esp.expect_http("https://example.com/log", method="POST", json={"n": number}, headers=headers)


def test_a_redirect_is_followed_only_on_request(esp):
    esp.answer_http("/a", status=302, headers={"Location": "https://other.example/b"}, body="moved")
    esp.answer_http("https://other.example/b", body="here")
    assert esp.says("join", "get", "follow") == "302 moved 200 here"


def test_other_tasks_run_while_a_request_times_out(esp):
    esp.answer_http("/a", delay="6s")
    assert esp.says("join", "others_run") == "-11 read Timeout 50"


def test_tls_needs_a_certificate_or_leave_to_do_without(esp):
    esp.answer_http("https://example.com/a", body="safe")
    assert esp.says("join", "tls", "no_tls") == "0 1 HTTP/1.1 1 safe 0"
    assert "setInsecure()" in esp.warnings
    assert "port 8883 without TLS" in esp.warnings


def test_blynk_accepts_a_board_and_reports_its_values(esp):
    esp.answer_http("blynk.cloud/a", body="web")
    assert esp.says("join", "blynk") == "0 0 1 0 200 0 0 3 0 200 200 web"
    assert re.search(r"Blynk got V5 .*: 21$", dict(esp.logs())["Network"], re.MULTILINE)


@pytest.mark.parametrize("start", ["join", "access_point"])
def test_the_web_server_routes_requests(esp, start):
    esp.says(start, "serve")
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert esp.request_http("/sum?a=2&b=40").body == b"42"
    assert esp.request_http("/echo", body="x=%E5%AE%B6+1", headers=form).body.decode() == "x=家 1"
    assert esp.request_http("/echo", body='{"on": 1}').body == b'plain={"on": 1}'
    assert esp.request_http("/room/hall/lamp/2").body == b"hall2"
    assert esp.request_http("/chunks").body == b"0123456789" * 2000
    assert esp.request_http("/echo", expect={"status": 404}).body == b"Not found: /echo"
    assert "Basic" in esp.request_http("/secret", expect={"status": 401}).headers["www-authenticate"]
    assert esp.request_http("/secret", headers={"Authorization": "Basic bWU6cHc="}).status == 204


def test_an_uploaded_file_is_served(esp):
    esp.says("join", "serve")
    page = "<p>\r\n\r\n" * 500
    part = '--cut\r\nContent-Disposition: form-data; name="{}\r\n\r\n{}\r\n'.format
    body = part('note"', "hello") + part('file"; filename="a.html"', page) + "--cut--\r\n"
    headers = {"Content-Type": "multipart/form-data; boundary=cut"}
    assert esp.request_http("/upload", body=body, headers=headers).body == b"hello"
    response = esp.request_http("/files/a.html")
    assert (response.body.decode(), response.headers["content-type"]) == (page, "text/html")
    esp.request_http("/files/b.html", expect={"status": 404})


def test_ntp_sets_the_time_once_there_is_wifi(esp):
    assert esp.says("sync", "date", "join", "date") == "unset 1 unset 1"
    esp.expect("synced 1", timeout=15)
    esp.wait(15)
    assert esp.says("date") == "2026-01-01T17:30"


def test_the_time_outlasts_a_restart_but_not_a_reset(esp):
    esp.says("set_date", "restart")
    esp.expect("ready\r\n")
    assert esp.says("date") == "2027-01-15T08:00"
    esp.reset()
    esp.expect("ready\r\n")
    assert esp.says("date") == "unset 1"


@pytest.mark.parametrize(
    ("zone", "change", "before", "after"),
    [
        ("CST-8", "2026-07-01T00:00", (8, "CST"), (8, "CST")),
        ("<+0545>-5:45", "2026-07-01T00:00", (5.75, "+0545"), (5.75, "+0545")),
        ("CET-1CEST,M3.5.0,M10.5.0/3", "2026-03-29T01:00", (1, "CET"), (2, "CEST")),
        ("CET-1CEST,M3.5.0,M10.5.0/3", "2026-10-25T01:00", (2, "CEST"), (1, "CET")),
        ("EST5EDT", "2026-03-08T07:00", (-5, "EST"), (-4, "EDT")),
        ("AEST-10AEDT,M10.1.0,M4.1.0/3", "2026-04-04T16:00", (11, "AEDT"), (10, "AEST")),
        ("AAA0BBB,J60/0,300", "2028-03-01T00:00", (0, "AAA"), (1, "BBB")),
        ("Asia/Shanghai", "2026-07-01T00:00", (0, "Asia/Shangh"), (0, "Asia/Shangh")),
    ],
)
def test_time_zones_change_at_the_right_second(esp, zone, change, before, after):
    at_s = int(datetime.fromisoformat(change + "Z").timestamp())
    expected = [
        datetime.fromtimestamp(moment, timezone(timedelta(hours=hours), name)).strftime(
            "%Y-%m-%dT%H:%M:%S%z%Z 1"
        )
        for moment, (hours, name) in ((at_s - 1, before), (at_s, after))
    ]
    assert esp.says(f"zone\n{zone} {at_s - 1} {at_s} 0") == " ".join(expected)
    assert ("CST-8" in esp.warnings) == (zone == "Asia/Shanghai")


def test_wifi_and_each_tls_session_take_their_share_of_the_heap(esp):
    """As in espressif/arduino-esp32 211, sessions that are never stopped use it up."""
    before, after, sessions = map(int, esp.says("free_heap", "join", "free_heap", "many_sessions").split())
    assert 45_000 < before - after < 60_000
    assert 3 <= sessions <= 5
    assert "42 KB" in esp.warnings


def test_there_are_sixteen_sockets(esp):
    assert esp.says("join", "many_sockets") == "16 1"
    assert "All 16 sockets" in esp.warnings


def test_a_handshake_overflows_a_small_task(esp):
    """As in espressif/arduino-esp32 523."""
    with pytest.raises(FirmwareCrash, match=r"(?s)Stack overflow in the task 'upload'.*wireless\.ino"):
        esp.says("join", "tls_in_small_task")


REAL_PEM = re.search(r"(?s)-----BEGIN.*?END CERTIFICATE-----\n", Path(certifi.where()).read_text())[0]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (REAL_PEM, "1 1"),
        (REAL_PEM.replace("\n", "\r\n"), "1 1"),
        (REAL_PEM.replace("\n", ""), "0 0"),
        (REAL_PEM.replace("\n", "\n  "), "0 0"),
        ("-----BEGIN CERTIFICATE-----\nYourCertHere\n-----END CERTIFICATE-----\n", "0 0"),
    ],
    ids=["real", "crlf", "one line", "indented", "placeholder"],
)
def test_tls_needs_a_certificate_that_can_be_read(esp, text, said):
    esp.says("join")
    assert esp.says(f"trust\n{text}|") == said
    assert ("cannot be read" in esp.warnings) == (said == "0 0")
