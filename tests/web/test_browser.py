"""The app in real Chromium, at a phone's size."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from benchmarks.serving import serving

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def device(tmp_path_factory, model):
    """Open the app on a new device. Nothing may fail in its console or leave for another host."""
    folder, faults = tmp_path_factory.mktemp("browser"), []
    model.save(folder / "site.model")
    with serving(folder, folder / "site.model") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-background-networking"]
        )

        def opened(**options):
            page = browser.new_context(base_url=server.url, **PHONE, **options).new_page()
            page.on("console", lambda said: said.type == "error" and faults.append(said.text))
            page.on("pageerror", faults.append)
            page.on("request", lambda one: one.url.startswith(server.url) or faults.append(one.url))
            page.goto("/")
            return page

        yield opened
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_upload_paste_pick_rate_pick_again_share_and_delete(device, history, menu):
    page = device()
    file = {"name": "checkins.csv", "mimeType": "text/csv", "buffer": history.write_csv().encode()}
    page.get_by_label("Upload your ratings").set_input_files(file)
    expect(page.get_by_role("status").filter(has_text="Added 24 check-ins")).to_be_focused()
    page.get_by_label("paste the tap list").fill(menu)
    button(page, "Pick my three").tap()
    cards = page.locator(".podium > li")
    expect(cards).to_have_count(3)
    expect(cards.first).to_contain_text("Night Shift")
    expect(cards.first).to_contain_text("Likely")

    button(cards.first, "1").tap()
    expect(page.get_by_role("status")).to_contain_text("You gave Night Shift 1")
    expect(cards.first).not_to_contain_text("Night Shift")
    expect(page.locator("li", has_text="Had before")).to_contain_text("Night Shift")

    page.get_by_role("link", name="Profile").tap()
    page.get_by_text("Show the link").tap()
    second = device()
    second.goto(page.get_by_label("Your link", exact=True).input_value())
    assert "#" not in second.url
    button(second, "Open my profile").tap()
    expect(second.locator("li", has_text="Had before")).to_contain_text("Night Shift")

    page.get_by_label("cannot be undone").check()
    button(page, "Delete my profile").tap()
    expect(page.get_by_text("Your profile is deleted")).to_be_visible()
    second.reload()
    expect(button(second, "Try the example")).to_be_visible()


def test_the_keyboard_alone_is_enough_and_scripts_are_not_needed(device, menu):
    page = device(java_script_enabled=False)

    def reach(target):
        target.wait_for()
        for _ in range(60):
            page.keyboard.press("Tab")
            if target.and_(page.locator(":focus")).count():
                return page.keyboard
        pytest.fail(f"Tab never reached {target}")

    reach(page.get_by_role("link", name="Choose styles")).press("Enter")
    hazy = page.get_by_role("radiogroup", name="Pale ale").get_by_label("No opinion")
    reach(hazy).press("ArrowRight")
    page.keyboard.press("Enter")
    reach(page.get_by_label("paste the tap list")).insert_text(menu)
    reach(button(page, "Pick my three")).press("Enter")
    reach(button(page, "4").first).press("Enter")
    expect(page.get_by_role("status")).to_contain_text("You gave")
    page.goto("/taste")
    expect(page.get_by_text("You love: Pale ale")).to_be_visible()


def test_a_route_can_be_tried_from_the_reference(device):
    page = device()
    page.goto("/docs")
    page.get_by_role("button", name="/api/pick").first.tap()
    button(page, "Try it out").tap()
    button(page, "Execute").tap()
    expect(page.locator(".live-responses-table")).to_contain_text('"predicted"')


@pytest.mark.parametrize(
    ("scheme", "paths"),
    [
        ("light", "start styles menu menu/lines picks taste profile open beer?id=0 docs"),
        ("dark", "picks ratings beers"),
    ],
    ids=["light", "dark"],
)
def test_pages_fit_a_phone_and_pass_axe(device, scheme, paths):
    page = device(color_scheme=scheme)
    button(page, "Try the example").tap()
    page.wait_for_url("**/picks")
    for path in paths.split():
        page.goto(f"/{path}")
        if path == "docs":
            page.get_by_role("button", name="/api/pick").first.tap()
            page.get_by_text("Black Harbour").wait_for()
        page.evaluate(
            "[...document.querySelectorAll('details')].slice(0, 2).map(d => d.open = true)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
        audit = Axe().run(page)
        assert audit.violations_count == 0, f"{path}\n{audit.generate_report()}"
