from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from curation.models import Analysis, MaskRevision, Picture
from curation.models.choices import VERDICTS
from curation.web.files import AnyAccept, file_response
from curation.web.views import GuardedViewSet, IdFilter


def numbers(source: str | None = None, help_text: str | None = None, *, null: bool = False) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), source=source, help_text=help_text, allow_null=null)


class ReasonSerializer(serializers.Serializer):
    code = serializers.CharField()
    message = serializers.CharField()
    verdict = serializers.ChoiceField(VERDICTS, help_text="What this reason alone calls for.")


class NoiseSerializer(serializers.Serializer):
    """`variance = a * signal + b` for red, green and blue, in the frame's own values, before gain."""

    a = numbers()
    b = numbers()


class RegionSerializer(serializers.Serializer):
    """The bounding box of one masked area, in the noisy frame's pixels, unrotated."""

    cause = serializers.CharField()
    y = serializers.IntegerField()
    x = serializers.IntegerField()
    height = serializers.IntegerField()
    width = serializers.IntegerField()
    pixels = serializers.IntegerField()


class PictureSerializer(serializers.ModelSerializer):
    class Meta:
        model = Picture
        fields = ["url", "width", "height"]

    url = serializers.CharField()


class AnalysisSummarySerializer(serializers.ModelSerializer):
    reasons = ReasonSerializer(source="figures.reasons", many=True)
    shift = serializers.ListField(
        child=serializers.IntegerField(),
        source="figures.shift",
        help_text="`[dy, dx]`: `clean[y + dy, x + dx]` shows what `noisy[y, x]` shows.",
    )
    subpixel_shift = numbers("figures.subpixel_shift", "The whole shift, as floats.")
    noise = NoiseSerializer(source="figures.noise", allow_null=True)
    pictures = serializers.DictField(child=PictureSerializer(), help_text=f"By view: {', '.join(Picture.View.values)}.")

    class Meta:
        model = Analysis
        fields = [
            *["id", "pair", "recipe", "method_version", "decoder", "created_at", "verdict", "reasons", "shift"],
            *["subpixel_shift", "gain", "alignment_loss", "kept", "ms_ssim", "ms_ssim_developed", "noise", "pictures"],
        ]


class AnalysisSerializer(AnalysisSummarySerializer):
    regions = RegionSerializer(source="figures.regions", many=True)
    clean_noise = NoiseSerializer(source="figures.clean_noise", allow_null=True)
    colour_gains = numbers("figures.colour_gains", null=True)
    black_offset = numbers("figures.black_offset", null=True)
    shift_measured = serializers.BooleanField(source="figures.shift_measured")
    rotation_degrees = serializers.FloatField(source="figures.rotation_degrees", allow_null=True)
    drift_px = serializers.FloatField(source="figures.drift_px", allow_null=True)
    blur_px = serializers.FloatField(source="figures.blur_px", allow_null=True)
    light_drift = serializers.FloatField(source="figures.light_drift", allow_null=True)

    class Meta(AnalysisSummarySerializer.Meta):
        fields = [
            *AnalysisSummarySerializer.Meta.fields,
            *["regions", "clean_noise", "colour_gains", "black_offset", "shift_measured", "rotation_degrees"],
            *["drift_px", "blur_px", "light_drift"],
        ]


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


class MaskSerializer(serializers.ModelSerializer):
    class Meta:
        model = MaskRevision
        fields = ["id", "pair", "number", "analysis", "kept", "created_at", "file_url", "overlay_url"]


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
