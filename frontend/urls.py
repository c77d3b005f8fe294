from django.templatetags.static import static
from django.urls import path
from django.views.generic import RedirectView

from frontend.views import account, jobs, pairs, scenes, uploads

urlpatterns = [
    path("", scenes.gallery, name="gallery"),
    path("mine/", scenes.mine, name="mine"),
    path("scenes/<int:pk>/", scenes.scene, name="scene"),
    path("scenes/<int:pk>/upload/", uploads.new_bracket, name="new-bracket"),
    path("pairs/<int:pk>/", pairs.pair, name="pair"),
    path("review/", pairs.review, name="review"),
    path("upload/", uploads.new_scene, name="upload"),
    path("upload/<int:pk>/", uploads.bracket, name="bracket"),
    path("jobs/", jobs.failed, name="jobs"),
    path("jobs/<int:pk>/retry/", jobs.retry, name="retry"),
    path("account/", account.account, name="account"),
    path("favicon.ico", RedirectView.as_view(url=static("frontend/logo.svg"))),  # the admin's pages name no icon
]
