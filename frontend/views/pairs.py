from http import HTTPStatus

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from curation.models import CannotDecide, Decision, Job, Pair, Status, User, Viewer, is_curator
from curation.models.pairs import PairQuerySet
from frontend.figures import PaperLoss, explain
from frontend.forms import DecisionForm
from frontend.views.requests import page_of


@require_http_methods(["GET", "HEAD", "POST"])
def pair(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Pair.objects.visible_to(request.user).for_display(), pk=pk)
    if request.method != "POST":
        return _show(request, shown, DecisionForm())

    curator = _curator(request.user)
    form = DecisionForm(request.POST)
    if not form.is_valid():
        # The form comes back at the revision that the curator saw, so that a change meanwhile is still caught.
        return _show(request, shown, form, HTTPStatus.BAD_REQUEST, seen=form.cleaned_data.get("revision"))
    try:
        shown.decide(by=curator, **form.cleaned_data)
    except CannotDecide as refusal:
        form.add_error(None, str(refusal))
        return _show(request, shown, form, HTTPStatus.CONFLICT)
    visitors = "can" if shown.status == Status.ACCEPTED else "cannot"
    messages.success(request, f"Saved. This pair is {shown.status}, and visitors {visitors} see it.")
    return redirect("pair", pk)


@require_safe
@login_required
def review(request: HttpRequest) -> HttpResponse:
    pairs = _awaiting_review(_curator(request.user)).for_display()
    return render(request, "frontend/review.html", {"page": page_of(request, pairs)})


def _curator(user: Viewer) -> User:
    if not (isinstance(user, User) and is_curator(user)):
        raise PermissionDenied("Only curators review pairs. The site's owner can make you one.")
    return user


def _awaiting_review(user: Viewer) -> PairQuerySet:
    return Pair.objects.visible_to(user).filter(status=Status.PENDING).exclude(analysis=None).in_bracket_order()


def _show(
    request: HttpRequest, pair: Pair, form: DecisionForm, status: int = HTTPStatus.OK, seen: int | None = None
) -> HttpResponse:
    user = request.user
    siblings = Pair.objects.visible_to(user).filter(bracket__scene=pair.bracket.scene_id).in_bracket_order()
    order = list(siblings.values_list("pk", flat=True))
    # A curator may have withdrawn the pair since it was fetched.
    place = order.index(pair.pk) if pair.pk in order else len(order)
    context: dict[str, object] = {
        "pair": pair,
        "scene": pair.bracket.scene,
        "mask": pair.mask_for(user),
        "is_manager": pair.is_managed_by(user),
        "place": place + 1,
        "sibling_count": len(order),
        "previous": order[place - 1] if place else None,
        "next": order[place + 1] if place + 1 < len(order) else None,
        "decisions": Decision.objects.visible_to(user).filter(pair=pair).select_related("curator").reverse(),
        "job": Job.objects.visible_to(user).filter(pair=pair).last(),
        "form": form,
        "revision": pair.revision if seen is None else seen,
    }
    if pair.analysis:
        figures = pair.analysis.figures
        context |= {"figures": figures, "explained": list(explain(figures)), "loss": PaperLoss(figures)}
    if is_curator(user):
        waiting = _awaiting_review(user).exclude(pk=pair.pk).values_list("pk", flat=True)
        context["next_to_review"] = waiting.filter(pk__gt=pair.pk).first() or waiting.first()
    return render(request, "frontend/pair.html", context, status=status)
