from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from rest_framework.authtoken.models import Token

from frontend.views.requests import SignedInRequest


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@login_required
def account(request: SignedInRequest) -> HttpResponse:
    """The token is shown only on request, so that opening the page in company gives nothing away."""
    tokens = Token.objects.filter(user=request.user)
    action = request.POST.get("token")
    if action == "revoke":
        tokens.delete()
        messages.success(request, "Your token no longer works.")
        return redirect("account")
    key = Token.objects.get_or_create(user=request.user)[0].key if action == "show" else None
    context = {"key": key, "token": tokens.first(), "origin": request.build_absolute_uri("/").rstrip("/")}
    return render(request, "frontend/account.html", context)
