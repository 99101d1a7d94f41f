"""A real browser that can reach nothing, and that fails a test on any error or request."""

import html
import os
import shutil

import pytest

from tests.support.firefox import running


def installed(name):
    program = shutil.which(name)
    if not program:
        reason = f"`{name}` is not on PATH. Debian has it, in the package of that name."
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    return program


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with running(installed("firefox-esr"), tmp_path_factory.mktemp("profile")) as driven:
        yield driven


@pytest.fixture(scope="module")
def browser():
    program = installed("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def complaints():
    found = []
    yield found
    assert not found


@pytest.fixture(params=["alone", "as Kubeflow shows it"])
def show(request, browser, complaints, tmp_path):
    """Opens a rendered report, and returns the frame that holds it."""
    context = browser.new_context(viewport={"width": 1100, "height": 900}, offline=True)
    tab = context.new_page()
    tab.on("pageerror", lambda error: complaints.append(str(error)))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda sent: sent.url.startswith("file:") or complaints.append(sent.url))

    def open_report(report):
        text, framed = report.decode(), request.param != "alone"
        if framed:
            style = "width: 530px; height: 850px; border: 0"
            text = (
                f'<meta charset="utf-8"><iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(text)}">'
            )
            text += "</iframe>"
        (tmp_path / "shown.html").write_text(text, "utf-8")
        tab.goto((tmp_path / "shown.html").as_uri())
        return tab.query_selector("iframe").content_frame() if framed else tab.main_frame

    yield open_report
    context.close()
