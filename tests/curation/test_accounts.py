from datetime import timedelta

import pytest
from django.core import mail
from django.test import Client

from curation.accounts import owner
from curation.models import User

pytestmark = pytest.mark.django_db
PASSWORD = "a tripod and a cable release"


def sign_up(name, link=None):
    client = Client()
    if link:
        client.get(link)
    answer = client.post("/accounts/signup/", {"username": name, "password1": PASSWORD, "password2": PASSWORD})
    assert answer.status_code == 302
    assert client.session["_auth_user_id"]
    return User.objects.get(username=name)


def test_the_first_to_sign_up_is_a_mere_contributor_and_needs_no_mail():
    user = sign_up("first")
    assert not (user.is_curator or user.is_staff or user.is_superuser)
    assert mail.outbox == []


def test_the_owners_link_works_once():
    link = owner.link_path()
    first, second = sign_up("first", link), sign_up("second", link)
    assert (first.is_curator, first.is_staff, first.is_superuser) == (True, True, True)
    assert not (second.is_curator or second.is_superuser)
    assert owner.link_path() is None


def test_the_link_promotes_someone_who_signed_up_before_reading_it(client, contributor):
    client.force_login(contributor)
    client.get(owner.link_path())
    assert User.objects.get().is_curator


def test_a_link_from_another_site_or_an_old_one_gives_nothing(settings, monkeypatch):
    foreign = owner.link_path()
    settings.SECRET_KEY = "another site's key"
    assert not sign_up("first", foreign).is_curator
    monkeypatch.setattr(owner, "LINK_LASTS", timedelta(seconds=-1))
    assert not sign_up("second", owner.link_path()).is_curator


def test_a_script_trades_its_password_for_a_token_and_can_revoke_it():
    sign_up("scripter")
    script = Client(enforce_csrf_checks=True)
    token = script.post("/api/auth/token/", {"username": "scripter", "password": PASSWORD}).json()["token"]
    headers = {"Authorization": f"Token {token}"}
    scene = {"name": "Still life", "author": "Me", "licence": "CC0-1.0"}
    assert script.post("/api/scenes/", scene, headers=headers).status_code == 201
    assert script.delete("/api/auth/token/", headers=headers).status_code == 204
    assert script.post("/api/scenes/", scene, headers=headers).status_code == 403


def test_a_deactivated_account_loses_its_token(client):
    sign_up("gone")
    token = client.post("/api/auth/token/", {"username": "gone", "password": PASSWORD}).json()["token"]
    User.objects.update(is_active=False)
    assert client.get("/api/jobs/", headers={"Authorization": f"Token {token}"}).status_code == 403


def test_wrong_passwords_are_limited_even_when_signed_in(api, contributor):
    wrong = {"username": "curator", "password": "wrong"}
    assert [api().post("/api/auth/token/", wrong).status_code for _ in range(11)] == [400] * 10 + [429]
    assert api(contributor).post("/api/auth/token/", wrong).status_code == 429
