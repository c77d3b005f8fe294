"""Rows that are evidence, and so are never changed or removed."""

from typing import Any, NoReturn

from django.db import models

from curation.models.accounts import GuardedQuerySet, Row


class AppendOnlyError(TypeError):
    def __init__(self, model: type[models.Model]) -> None:
        super().__init__(f"A stored {model._meta.verbose_name} is never changed or deleted")


class AppendOnlyQuerySet(GuardedQuerySet[Row]):
    def update(self, **kwargs: object) -> NoReturn:
        raise AppendOnlyError(self.model)

    def delete(self) -> NoReturn:
        raise AppendOnlyError(self.model)


class AppendOnly(models.Model):
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def save(self, **kwargs: Any) -> None:  # noqa: ANN401
        if not self._state.adding:
            raise AppendOnlyError(type(self))
        kwargs["force_insert"] = True
        super().save(**kwargs)

    def delete(self, *args: object, **kwargs: object) -> NoReturn:
        raise AppendOnlyError(type(self))
