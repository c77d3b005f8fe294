from django.test import Client


def test_a_token_works_until_it_is_revoked_and_shows_only_on_request(client, contributor):
    client.force_login(contributor)
    key = client.post("/account/", {"token": "show"}).context["key"]
    script = Client(headers={"Authorization": f"Token {key}"})

    assert script.get("/api/jobs/").status_code == 200
    assert key not in client.get("/account/").text
    assert key in client.post("/account/", {"token": "show"}).text
    client.post("/account/", {"token": "revoke"})
    assert script.get("/api/jobs/").status_code in {401, 403}
