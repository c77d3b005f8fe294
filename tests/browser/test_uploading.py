"""Uploads that do not go smoothly."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect

from imaging.limits import MAX_BYTES
from tests.browser.steps import await_finish, await_summary, choose, describe, follow, press, upload


@contextmanager
def cut_off(page, part_of_url):
    def matches(url):
        return part_of_url in url

    page.route(matches, lambda route: route.abort("connectionaborted"))
    yield
    page.unroute(matches)


@contextmanager
def unwritable(folder):
    """A file takes the folder's place, as permissions would not stop root."""
    aside = folder.rename(folder.with_suffix(".aside"))
    folder.touch()
    try:
        yield
    finally:
        folder.unlink()
        aside.rename(folder)


def test_a_failed_job_shows_its_error_and_is_retried_from_the_page(open_as, audit, site, raws):
    page = open_as("contributor", "/upload/")
    with cut_off(page, "/submit/"):
        upload(page, "Second try", [raws["clean"], raws["noisy"]])
        expect(page.get_by_text("The site did not answer")).to_be_visible()
    page.reload()
    await_summary(page, "2 files have arrived")

    with unwritable(site.data / "staging"):
        press(page, "Analyse these files")
        expect(page.locator("#problems")).to_contain_text("noisy.dng: gave up after 3 attempts")
    audit(page)
    follow(page, "ISO 6400")
    expect(page.get_by_text("The analysis failed")).to_be_visible()
    audit(page)
    follow(page, "Jobs")
    audit(page)
    press(page, "Retry noisy.dng")

    await_finish(page, "1 of 1 pair analysed")
    expect(page.get_by_text("gave up")).to_have_count(0)


def test_the_analysis_waits_for_a_file_that_did_not_arrive(open_as, raws):
    page = open_as("contributor", "/upload/")
    with cut_off(page, "name=clean.dng"):
        upload(page, "Bad line", [raws["clean"], raws["noisy"]])
        expect(page.get_by_text("clean.dng: could not be sent")).to_be_visible()
        expect(page.get_by_text("the analysis has not begun")).to_be_visible()
    await_summary(page, "1 file has arrived")
    expect(page.get_by_label("Sending noisy.dng")).to_have_js_property("value", 1)

    press(page, "Upload and analyse")

    await_finish(page, "1 of 1 pair analysed")
    expect(page.locator("#pairs")).to_contain_text("The clean frame is clean.dng")


def test_a_wrong_choice_of_clean_frame_can_be_corrected(open_as, raws):
    page = open_as("contributor", "/upload/")
    choose(page, [raws["clean"], raws["noisy"]])
    page.get_by_label("Clean: noisy.dng").check()
    upload(page, "Swapped", [])
    await_finish(page, "1 of 1 pair analysed")
    expect(page.locator("#pairs")).to_contain_text("The clean frame is noisier")

    page.get_by_label("Clean: noisy.dng").uncheck()
    page.get_by_label("Clean: clean.dng").check()
    press(page, "Pair again")

    expect(page.locator("#pairs li")).to_contain_text(["Suggested: accept"])
    expect(page.locator("#pairs li")).to_have_count(1)


def test_a_dropped_folder_goes_through_without_its_oversized_file(open_as, raws, tmp_path):
    (tmp_path / "day one").mkdir()
    shutil.copy(raws["clean"], tmp_path)
    shutil.copy(raws["noisy"], tmp_path / "day one")
    (tmp_path / ".DS_Store").touch()
    with (tmp_path / "film.mov").open("wb") as sparse:
        sparse.truncate(MAX_BYTES + 1)
    page = open_as("contributor", "/upload/")

    devtools = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for step in ["dragEnter", "dragOver", "drop"]:
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 900, "y": 400, "data": dragged})
    expect(page.locator("#chosen .name")).to_have_text(["clean.dng", "film.mov", "noisy.dng"])
    describe(page, "Dropped")
    press(page, "Upload and analyse")

    await_finish(page, "1 of 1 pair analysed")
    expect(page.get_by_text(f"film.mov: is {MAX_BYTES + 1:,} bytes")).to_be_visible()


def test_a_page_that_loses_the_site_says_so_and_recovers(open_as, raws):
    page = open_as("contributor", "/upload/")
    with cut_off(page, "/upload/"):
        upload(page, "Tunnel", [raws["clean"]])
        expect(page.get_by_text("This page cannot update")).to_be_visible()

    await_finish(page, "No pair could be made")
    expect(page.get_by_text("Only clean.dng can be used")).to_be_visible()
    expect(page.get_by_text("This page cannot update")).to_be_hidden()
