"""The app in real Chromium, at a phone's size."""

import re
import shutil
from importlib.util import find_spec

import httpx2
import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from benchmarks.serving import serving

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def opener(tmp_path_factory, model):
    """Open the app on a new device. Nothing may fail in its console or leave for another host."""
    folder, faults = tmp_path_factory.mktemp("browser"), []
    model.save(folder / "site.model")
    with serving(folder, folder / "site.model") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-background-networking"]
        )

        def logged(said):
            # Refusals and cut connections are what some tests are about.
            if said.type == "error" and not re.search(r"status of 4(?!04)|net::ERR", said.text):
                faults.append(said.text)

        def opened(path="/", **options):
            options = PHONE | {"service_workers": "block"} | options
            page = browser.new_context(base_url=server.url, **options).new_page()
            page.on("console", logged)
            page.on("pageerror", faults.append)
            page.on("request", lambda one: one.url.startswith(server.url) or faults.append(one.url))
            page.goto(path)
            return page

        yield opened
    assert faults == []


@pytest.fixture
def device(opener):
    pages = []
    yield lambda *path, **options: pages.append(opener(*path, **options)) or pages[-1]
    for page in pages:
        page.context.close()


@pytest.fixture
def at_the_bar(device, history, menu):
    """A device with the stout lover's ratings, on the picks of a list."""

    def opened(**options):
        page = device("/offline", **options)
        page.request.post("/history", multipart={"file": as_file(history)})
        page.request.post("/menu", form={"text": menu, "name": "The Anchor"})
        page.goto("/picks")
        return page

    return opened


def as_file(table):
    return {"name": "checkins.csv", "mimeType": "text/csv", "buffer": table.write_csv().encode()}


def exported(page):
    return page.request.get("/profile/export.json").json()


def tapped(page):
    return [(row["name"], row["rating"]) for row in exported(page)["checkins"] if row["tapped"]]


def toast(page):
    return page.locator(".toast")


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def audit(page):
    found = Axe().run(page)
    assert found.violations_count == 0, f"{page.url}\n{found.generate_report()}"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_upload_paste_pick_rate_pick_again_open_elsewhere_and_delete(device, history, menu):
    page = device(permissions=["clipboard-read"])
    page.get_by_label("Upload your ratings").set_input_files(as_file(history))
    expect(toast(page).filter(has_text="Added 24 check-ins")).to_be_focused()
    if find_spec("rapidocr"):  # a server without the photo extra offers no camera
        expect(page.get_by_label("Photograph it")).to_have_attribute("capture", "environment")
    page.get_by_label("paste the tap list").fill(menu)
    button(page, "Pick my three").tap()
    cards = page.locator(".podium > li")
    expect(cards).to_have_count(3)
    page.go_back()
    expect(page.get_by_role("heading", name="What is pouring?")).to_be_visible()
    page.go_forward()
    expect(cards.first).to_contain_text("Night Shift")

    button(cards.first, "1").tap()
    expect(toast(page)).to_contain_text("Undo")
    link(page, "Done: pick my next").tap()
    expect(cards.first).not_to_contain_text("Night Shift")

    link(page, "Profile").tap()
    page.get_by_text("Show the link").tap()
    button(page, "Copy").tap()
    second = device(page.evaluate("navigator.clipboard.readText()"))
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


def test_a_card_stays_under_the_thumb_and_undo_takes_back_one_tap(at_the_bar):
    page = at_the_bar()
    card = page.locator(".podium > li", has=page.get_by_role("heading", name="Black Lane"))
    card.get_by_text("Quarter stars").tap()
    button(card, "4.25").tap()
    expect(card.locator("[aria-current]")).to_have_text("4.25")
    expect(toast(page)).to_be_focused()
    two = button(card, "2").first
    two.evaluate("step => step.scrollIntoView({block: 'center'})")
    before = two.bounding_box()["y"]
    two.tap()
    expect(toast(page).filter(has_text="You gave Black Lane 2. Undo")).to_be_focused()
    assert two.bounding_box()["y"] == pytest.approx(before, abs=2)
    button(page, "Undo").tap()
    expect(toast(page)).to_contain_text("Undone")
    assert tapped(page) == [("Black Lane", 4.25)]


def test_places_wishes_corrections_and_a_plan(at_the_bar):
    page = at_the_bar()
    page.get_by_label("fancy tonight").fill("something sour")
    page.keyboard.press("Enter")
    expect(page.locator(".podium > li").first).to_contain_text("Pucker Up")
    link(page, "See how they were read").tap()
    row = page.locator("li", has_text="Black Lane")
    row.locator("summary").tap()
    row.get_by_label("Price").fill("7.5")
    button(row, "Save").tap()
    expect(toast(page).filter(has_text="Corrected Black Lane")).to_be_focused()
    expect(row).to_be_in_viewport()
    assert page.evaluate("scrollY") > 0

    link(page, "Tap list").tap()
    page.get_by_label("Where are you?").fill("The Quay")
    page.get_by_label("paste the tap list").fill("Quay Brewing - Long Watch - Porter - 5%")
    button(page, "Pick my three").tap()
    expect(page.get_by_text("at The Quay")).to_be_visible()
    link(page, "Tap list").tap()
    button(page, "Open The Anchor").tap()
    expect(page.get_by_text("Filters: “something sour”")).to_be_visible()
    expect(page.locator("li", has_text="Black Lane").first).to_contain_text("7.50")
    link(page, "A plan").tap()
    expect(page.get_by_text("After 4:")).to_be_visible()


def test_a_newcomer_joins_a_table_and_rates_a_well_known_beer(at_the_bar, device):
    host = at_the_bar()
    link(host, "To share").tap()
    host.get_by_label("Your name").fill("Ann")
    button(host, "Start a table").tap()
    guest = device(host.get_by_label("The table’s link", exact=True).input_value())
    guest.get_by_label("Your name").fill("Bo")
    button(guest, "Join the table").tap()
    link(guest, "Rate a few beers").tap()
    button(guest, "4").tap()
    expect(guest.get_by_text("1 of 5 rated")).to_be_visible()
    link(guest, "On to the tap list").tap()
    link(host, "See who has joined").tap()
    for page in (host, guest):
        expect(page.get_by_text("Ann, Bo")).to_be_visible()
    expect(guest.locator(".podium h2")).to_have_text(host.locator(".podium h2").all_inner_texts())
    audit(guest)


def test_a_beer_is_found_through_a_slip_and_rated_on_its_page(device):
    page = device("/beers")
    page.get_by_label("Name or brewery").fill("brnad aax")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Brand Aax").tap()
    button(page, "5").first.tap()
    expect(page.get_by_text("You gave it 5. Tap to change")).to_be_visible()
    link(page, "Beers").tap()
    expect(page.get_by_role("heading", name="Beers for you")).to_be_visible()


def test_an_unclear_file_is_asked_about_shown_and_undone(at_the_bar):
    page = at_the_bar()
    page.goto("/profile")
    sheet = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"name,xq\nAlder,4\nBirch,3\n"}
    page.get_by_label("Upload your ratings").set_input_files(sheet)
    page.get_by_label("has your rating").select_option("xq")
    button(page, "Read it this way").tap()
    expect(page.get_by_role("heading", name="2 new check-ins")).to_be_visible()
    audit(page)
    button(page, "Add to my profile").tap()
    button(page, "Undo").tap()
    expect(toast(page)).to_contain_text("Undone")
    assert len(exported(page)["checkins"]) == 24


def test_with_no_signal_the_last_picks_show_and_a_rating_waits(at_the_bar):
    page = at_the_bar(service_workers="allow")
    errors = page.context.new_cdp_session(page).send("Page.getAppManifest")["errors"]
    assert errors == []
    page.evaluate("navigator.serviceWorker.ready")
    page.reload()
    page.context.set_offline(True)
    page.context.route("**/*", lambda route: route.abort())  # the worker's requests too
    page.goto("/taste")
    link(page, "Your last picks").tap()
    expect(page.get_by_text("This is what you last saw")).to_be_visible()
    button(page.locator(".podium > li").first, "3.5").tap()
    expect(toast(page).last).to_contain_text("when there is a signal")
    page.goto("/")
    expect(toast(page).last).to_contain_text("You gave Night Shift 3.5")
    page.context.unroute("**/*")
    page.context.set_offline(False)
    page.evaluate("dispatchEvent(new Event('online'))")  # which emulation omits after a navigation
    expect(toast(page).last).to_contain_text("It is saved")
    assert tapped(page) == [("Night Shift", 3.5)]

    page.goto("/profile")
    page.get_by_label("cannot be undone").check()
    button(page, "Delete my profile").tap()
    expect(page.get_by_text("Your profile is deleted")).to_be_visible()
    assert "Night Shift" not in page.evaluate("caches.match('/picks').then(r => r?.text() ?? '')")


def lose_the_next_answer(page, path):
    """The server does the work, and the browser hears nothing of it, not even a cookie."""

    def cut(route):
        request = route.request
        headers = {k: v for k, v in request.all_headers().items() if not k.startswith(":")}
        sent = httpx2.post(
            request.url, content=request.post_data_buffer, headers=headers, trust_env=False
        )
        assert sent.status_code in (200, 303)
        lost.append(path)
        route.abort("aborted" if request.is_navigation_request() else "connectionreset")

    lost = []
    page.route(f"**{path}", cut, times=1)
    return lost


def test_a_save_whose_answer_is_lost_is_done_once_and_loses_nothing(at_the_bar, history):
    page = at_the_bar()
    later = history.tail(1).with_columns(bid=1, beer_name=pl.lit("Later"))

    def paste():
        page.get_by_label("paste the tap list").fill("Elm - Dawn - Pilsner\nElm - Dusk - Porter")
        return button(page, "Pick my three")

    def add_a_drink():
        row = page.locator("#add")
        row.locator("summary").tap()
        row.get_by_label("Name").fill("Guest Keg")
        return button(row, "Add to the list")

    def upload():
        page.get_by_label("Upload your ratings").set_input_files(as_file(later))
        return button(page, "Add to my profile")

    def replace_the_link():
        page.get_by_text("Show the link").tap()
        page.get_by_label("Shut out").check()
        return button(page, "Replace the link")

    for start, path, prepare in (
        ("/menu", "/menu", paste),
        ("/menu/lines", "/menu/lines", add_a_drink),
        ("/profile", "/upload/*", upload),
        ("/ratings?q=aaa", "/ratings/remove", lambda: button(page, "Remove Bière AAA")),
        ("/styles", "/styles", lambda: button(page, "Save my styles")),
        ("/profile", "/profile/link", replace_the_link),
    ):
        page.goto(start)
        send = prepare()
        send.wait_for()
        lost = lose_the_next_answer(page, path)
        with page.expect_event("requestfailed"):
            send.dispatch_event("click")
        with page.expect_navigation():
            send.dispatch_event("click")
        assert lost == [path]

    page.goto("/picks")
    lose_the_next_answer(page, "/rate")
    button(page.locator("li", has_text="Dusk").first, "4").tap()
    expect(toast(page)).to_contain_text("when there is a signal")
    page.reload()
    expect(toast(page)).to_contain_text("It is saved")
    profile = exported(page)
    assert (len(profile["checkins"]), len(profile["removed"])) == (25, 1)
    assert [len(place["drinks"]) for place in profile["places"]] == [3, 5]
    assert tapped(page) == [("Dusk", 4)]


def test_a_route_can_be_tried_from_the_reference(device):
    page = device("/docs")
    expect(page.get_by_text("NEXTPOUR_API_KEY")).to_be_visible()
    page.get_by_role("button", name="/api/pick").first.tap()
    for field in ("predicted", "reasons", "contributions"):
        expect(page.locator(".responses-table")).to_contain_text(f'"{field}"')
    button(page, "Try it out").tap()
    button(page, "Execute").tap()
    expect(page.locator(".live-responses-table")).to_contain_text('"predicted"')
    for route, example in (("/api/beers/stock", "in_stock"), ("/api/beers", "Harbour")):
        block = page.locator(".opblock-post", has=page.locator(f'[data-path="{route}"]'))
        block.get_by_role("button").first.tap()
        expect(block).to_contain_text(example)


BROKEN_WORDS = """() => {
  const broken = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/\\p{L}{2,}/gu)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


@pytest.mark.parametrize(
    ("scheme", "paths"),
    [
        (
            "light",
            "start styles menu menu/lines picks plan table taste profile open beer?id=0 docs",
        ),
        ("dark", "rated welcome ratings ratings/add?q=duvel beers"),
    ],
    ids=["light", "dark"],
)
def test_pages_fit_the_narrowest_phone_and_pass_axe(device, scheme, paths):
    page = device(color_scheme=scheme, viewport={"width": 320, "height": 640})
    button(page, "Try the example").tap()
    page.wait_for_url("**/picks")
    for path in paths.split():
        if path == "rated":
            button(page, "4").first.tap()
            expect(toast(page)).to_contain_text("Undo")
        else:
            page.goto(f"/{path}")
        if path == "table":
            page.get_by_label("Your name").fill("Ann")
            button(page, "Start a table").tap()
            expect(button(page, "Copy")).to_be_visible()
        if path == "docs":
            page.get_by_role("button", name="/api/pick").first.tap()
            page.get_by_text("Black Harbour").wait_for()
        page.evaluate(
            "[...document.querySelectorAll('details')].slice(0, 2).map(d => d.open = true)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path
        assert path == "docs" or page.evaluate(BROKEN_WORDS) == [], path
        audit(page)
