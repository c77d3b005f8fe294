"""The REST API."""

from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import DefaultRouter

from curation.accounts.api import TokenView
from curation.analysis.api import AnalysisViewSet, MaskViewSet
from curation.catalogue.api import CameraViewSet, CaptureViewSet, SceneViewSet
from curation.ingest.api import BracketViewSet
from curation.jobs.api import JobViewSet
from curation.previews.api import PreviewViewSet
from curation.review.api import DecisionViewSet, PairViewSet

router = DefaultRouter()
router.include_format_suffixes = False
router.register("cameras", CameraViewSet)
router.register("scenes", SceneViewSet)
router.register("brackets", BracketViewSet)
router.register("captures", CaptureViewSet)
router.register("pairs", PairViewSet)
router.register("analyses", AnalysisViewSet)
router.register("masks", MaskViewSet, basename="mask")
router.register("previews", PreviewViewSet, basename="preview")
router.register("decisions", DecisionViewSet)
router.register("jobs", JobViewSet)

app_name = "api"
urlpatterns = [
    path("auth/token/", TokenView.as_view(), name="token"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path(
        "docs/",
        SpectacularSwaggerSplitView.as_view(url_name="api:schema", template_name="curation/api_docs.html"),
        name="docs",
    ),
    *router.urls,
]
