from typing import Any

from django import forms

from curation.models import Licence, Outcome, Scene
from curation.review.api import LONGEST_REASON


class SceneForm(forms.ModelForm):
    """Only drawn. The page's script sends its fields to the API, which checks them."""

    licence = forms.ChoiceField(
        choices=[("", "Choose one"), *Licence.choices], help_text="The terms on which others may use the pairs."
    )

    class Meta:
        model = Scene
        fields = ["name", "author", "licence", "simulated"]
        labels = {"name": "Scene name", "simulated": "The noise is simulated"}
        help_texts = {"simulated": ""}


class DecisionForm(forms.Form):
    outcome = forms.TypedChoiceField(choices=Outcome.choices, coerce=Outcome)
    revision = forms.IntegerField(min_value=0, max_value=2**31 - 2)
    reason = forms.CharField(
        required=False,
        max_length=LONGEST_REASON,
        widget=forms.Textarea({"rows": 2}),
        help_text="Needed to reject. The contributor reads it.",
    )

    def clean(self) -> dict[str, Any]:
        chosen = self.cleaned_data
        if chosen.get("outcome") == Outcome.REJECT and chosen.get("reason") == "":
            self.add_error("reason", "Say why you reject the pair, so that the contributor can shoot it better.")
        return chosen
