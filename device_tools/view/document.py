"""The page as one HTML document, which loads nothing."""

from device_tools.view.bundle import PAGE, bundle, script_element
from device_tools.view.elements import elements_script
from simulator.support.job import Job


def page_html(job: Job) -> str:
    """Raises ToolchainError if the parts' drawings are not cached and cannot be fetched."""
    before, after = (PAGE / "index.html").read_text("utf-8").split("<!-- style and scripts -->")
    style = f"<style>{(PAGE / 'style.css').read_text('utf-8')}</style>"
    scripts = map(script_element, (elements_script(job), bundle(PAGE / "main.js")))
    return "".join([before, style, *scripts, after])
