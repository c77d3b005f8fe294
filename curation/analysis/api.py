from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request

from curation.analysis.serializers import AnalysisSerializer, MaskSerializer
from curation.models import Analysis, MaskRevision, Picture
from curation.web.files import AnyAccept, file_response
from curation.web.views import GuardedViewSet, IdFilter


class AnalysisFilter(filters.FilterSet):
    pair = IdFilter("pair__id")

    class Meta:
        model = Analysis
        fields = ["recipe", "verdict"]


class AnalysisViewSet(GuardedViewSet):
    """All that was measured of a pair. Visitors see the current analysis of each accepted pair."""

    queryset = Analysis.objects.prefetch_related("picture_set")
    serializer_class = AnalysisSerializer
    filterset_class = AnalysisFilter

    @extend_schema(
        parameters=[OpenApiParameter("view", str, "path", enum=Picture.View.values)],
        responses={(200, "image/jpeg"): bytes, (200, "image/png"): bytes},
    )
    @action(detail=True, url_path="pictures/(?P<view>[a-z_]+)", content_negotiation_class=AnyAccept)
    def picture(self, request: Request, pk: str, view: str) -> HttpResponseBase:
        """A frame developed for display. The crops are lossless, and show one spot of the scene at 100%."""
        picture = get_object_or_404(Picture.objects.visible_to(request.user), analysis__id=pk, view=view)
        return file_response(request, picture.blob_id, picture.media_type)


class MaskFilter(filters.FilterSet):
    pair = IdFilter("pair__id")


class MaskViewSet(GuardedViewSet):
    """Mask revisions. Visitors see the current mask of an accepted pair, if the mask is accepted too."""

    queryset = MaskRevision.objects.all()
    serializer_class = MaskSerializer
    filterset_class = MaskFilter

    @extend_schema(responses={(200, "image/png"): bytes})
    @action(detail=True, content_negotiation_class=AnyAccept)
    def file(self, request: Request, pk: str) -> HttpResponseBase:
        """8-bit, of the noisy frame's size and unrotated. 255 keeps a pixel."""
        mask = self.get_object()
        return file_response(
            request, mask.blob_id, "image/png", download_as=f"pair-{mask.pair_id}-mask-{mask.number}.png"
        )

    @extend_schema(responses={(200, "image/png"): bytes})
    @action(detail=True, content_negotiation_class=AnyAccept)
    def overlay(self, request: Request, pk: str) -> HttpResponseBase:
        """What the mask leaves out, to lay over the `noisy_large` picture."""
        return file_response(request, self.get_object().overlay_id, "image/png")
