"""The pages that the other tests do not pass through."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import PASSWORD, press

HEADINGS = {
    "visitor": {
        "/?search=nothing": "No scene matches",
        "/no-such-page/": "Nothing to see here",
        "/accounts/signup/": "Sign up",
        "/accounts/inactive/": "This account is closed",
    },
    "contributor": {
        "/review/": "You may not do that",
        "/accounts/password/change/": "Change password",
        "/accounts/logout/": "Sign out",
    },
}


@pytest.mark.parametrize("role", HEADINGS)
def test_pages_are_accessible(open_as, audit, role):
    page = open_as(role, "/")
    for path, heading in HEADINGS[role].items():
        page.goto(path)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        audit(page)


def test_signing_in_getting_a_token_and_signing_out(open_as, audit):
    page = open_as("visitor", "/account/")
    page.get_by_label("Username").fill("contributor")
    page.get_by_label("Password").fill("a wrong one")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not correct")
    audit(page)

    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    press(page, "Create a token")
    expect(page.get_by_label("Your token")).not_to_have_value("")
    audit(page)

    press(page, "Sign out")
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()


def test_keys_are_listed_and_leave_typing_alone(open_as, audit):
    page = open_as("visitor", "/")
    keys = page.get_by_role("heading", name="Keys")

    page.keyboard.press("?")
    expect(keys).to_be_visible()
    audit(page)
    page.keyboard.press("Escape")
    page.keyboard.type("/why?")

    expect(page.get_by_label("Search by name")).to_have_value("why?")
    expect(keys).to_be_hidden()
