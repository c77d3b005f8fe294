"""What every template may know."""

from django.conf import settings
from django.http import HttpRequest

from curation.models import is_curator


def site(request: HttpRequest) -> dict[str, bool]:
    # A request refused before the authentication middleware has no user, and still gets an error page.
    return {"demo": settings.DEMO, "is_curator": hasattr(request, "user") and is_curator(request.user)}
