from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.authtoken.models import Token
from rest_framework.authtoken.views import ObtainAuthToken
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from curation.web.throttles import Tokens


class TokenView(ObtainAuthToken):
    """Trades a username and password for a token, to be sent as `Authorization: Token <token>`."""

    parser_classes = APIView.parser_classes
    throttle_classes = [Tokens]

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Revokes your token."""
        if not request.user.is_authenticated:
            raise NotAuthenticated
        Token.objects.filter(user=request.user).delete()
        return Response(status=status.HTTP_204_NO_CONTENT)
