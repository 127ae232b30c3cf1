"""This module words the difference between two versions of a site's settings, by their keys and never their values."""

from collections.abc import Iterator

from pydantic import BaseModel

from wardsight.site.config import SiteConfig

_LISTS = {"cameras": "camera", "receivers": "receiver", "webhooks": "webhook"}


def describe_changes(old: SiteConfig, new: SiteConfig) -> Iterator[str]:
    """Yield an entry of the audit log for each camera, receiver and webhook that differs, and one for the rest."""
    for key, kind in _LISTS.items():
        before, after = ({each.name: each for each in getattr(site, key)} for site in (old, new))
        for name in before | after:
            if name not in before or name not in after:
                yield f"{'added' if name in after else 'removed'} the {kind} {name}"
            elif keys := _changed_keys(before[name], after[name]):
                yield f"changed the {kind} {name}: {', '.join(keys)}"
    if keys := [key for key in _changed_keys(old, new) if key not in _LISTS]:
        yield f"changed the settings: {', '.join(keys)}"


def _changed_keys(old: BaseModel, new: BaseModel) -> list[str]:
    keys = []
    for key, before in old:
        if isinstance(before, BaseModel) and (after := getattr(new, key)):
            keys += [f"{key}.{inner}" for inner in _changed_keys(before, after)]
        elif before != getattr(new, key):
            keys.append(key)
    return keys
