"""The view as an MCP App: the official client carries the requests of the page, in a sandboxed frame."""

import pytest
from anyio.from_thread import start_blocking_portal
from mcp.client.extension import advertise
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID
from mcp.shared.exceptions import MCPError
from playwright.sync_api import expect

from device_tools.view.elements import elements_script
from simulator.support.job import Job
from tests.browser import chromium, new_page
from tests.device_tools.view.panels import write_panel
from tests.host_agent.servers.test_mcp import connect

APPS = [advertise(EXTENSION_ID, {"mimeTypes": [APP_MIME_TYPE]})]
_CHAT_CLIENT = """(html) => {
  const frame = document.body.appendChild(document.createElement("iframe"));
  const policy = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";
  onmessage = async ({data: {id, method, params}}) => {
    const answer = (result) => frame.contentWindow.postMessage({jsonrpc: "2.0", id, result}, "*");
    if (method === "ui/initialize") answer({hostContext: {theme: "dark", locale: "en-US"}});
    if (method === "tools/call") answer(await callTool(params.name, params.arguments));
  };
  Object.assign(frame, {sandbox: "allow-scripts", width: 1200, height: 700});
  const meta = `<meta http-equiv=Content-Security-Policy content="${policy}">`;
  frame.srcdoc = html.replace("<head>", "<head>" + meta);
}"""


def test_the_person_and_the_agent_use_one_board(workspace):
    write_panel(workspace / "lamp")
    elements_script(Job())
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(connect(workspace, extensions=APPS)) as client,
        chromium() as browser,
        new_page(browser) as page,
    ):

        def call(name, arguments):
            return portal.call(client.call_tool, name, arguments).model_dump(by_alias=True, mode="json")

        def agent(name, **arguments):
            return call(name, arguments)["content"][0]["text"]

        tools = {tool.name: tool for tool in portal.call(client.list_tools).tools}
        assert tools["view_request"].meta["ui"]["visibility"] == ["app"]
        [resource] = portal.call(client.read_resource, tools["sim_start"].meta["ui"]["resourceUri"]).contents
        assert resource.mime_type == APP_MIME_TYPE
        page.expose_function("callTool", call)
        page.evaluate(_CHAT_CLIENT, resource.text)
        view = page.frame_locator("iframe")
        expect(view.locator("html")).to_have_attribute("data-theme", "dark")

        agent("sim_start", project="lamp")
        agent("sim_control", controls={"btn": {"pressed": 1}})
        agent("sim_step", duration="20ms")
        expect(view.locator("wokwi-led")).to_have_js_property("value", True)
        expect(view.locator("#state")).to_have_text("Paused")

        view.locator("#serial-input").fill("hello")
        view.locator("#send").click()
        view.locator("#run").click()
        expect(view.locator("#serial")).to_contain_text("hello low")
        report = agent("sim_step", duration="1ms")
        assert "the user, in the live view: sent 'hello\\n' on serial; let it run" in report
        assert "hello low" in report
        expect(view.locator("#state")).to_have_text("Paused")

        view.locator("#edit").click()
        view.locator('[data-part="knob"]').press("Delete")
        expect(view.locator("#time")).to_have_text("0.000 s")
        report = agent("sim_inspect")
        assert "edited diagram.json; built it again" in report
        assert "knob" not in report


@pytest.mark.anyio
async def test_a_client_without_apps_cannot_reach_the_view_and_nothing_is_fetched_unasked(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setenv("AILY_LEX_CACHE", str(tmp_path / "empty"))
    async with connect(workspace) as client:
        assert "view_request" not in [tool.name for tool in (await client.list_tools()).tools]
        assert (await client.call_tool("view_request", {"request": {"do": "poll"}})).is_error
        with pytest.raises(MCPError, match="--allow web"):
            await client.read_resource("ui://aily-lex/view.html")
