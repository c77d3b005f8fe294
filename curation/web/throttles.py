"""Rate limits, counted per account, or per address for visitors. The rates are in the settings."""

from typing import TYPE_CHECKING

from django.core.cache import caches
from django.utils.connection import ConnectionProxy
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.throttling import SimpleRateThrottle, UserRateThrottle

if TYPE_CHECKING:  # DRF's views import this module
    from rest_framework.views import APIView


class Reads(UserRateThrottle):
    scope = "reads"
    cache = ConnectionProxy(caches, "process")  # type: ignore[assignment]  # a read must not cost a database write

    def allow_request(self, request: Request, view: "APIView") -> bool:
        return request.method not in SAFE_METHODS or super().allow_request(request, view)


class Previews(Reads):
    """A viewer reads tiles by the hundred, which must not use up the allowance for pages."""

    scope = "previews"


class Writes(UserRateThrottle):
    scope = "writes"

    def allow_request(self, request: Request, view: "APIView") -> bool:
        return request.method in SAFE_METHODS or super().allow_request(request, view)


class Tokens(SimpleRateThrottle):
    """By address alone, as anyone who guesses passwords can have as many accounts as they like."""

    scope = "tokens"

    def get_cache_key(self, request: Request, view: "APIView") -> str:
        return f"{self.scope}:{self.get_ident(request)}"
