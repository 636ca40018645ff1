"""Laying a file's arms and the `--set` overrides over its base, so that no server is sent another's key."""

from urllib.parse import urlsplit

from vista_cli.config.parts import PROVIDERS
from vista_cli.data import Json, flatten, merge, nest
from vista_cli.errors import UserError

OF_A_PROVIDER = ("name", "base_url", "api_key_env", "price", "deployment", "tier", "region", "project")


def overridden(file: Json, overrides: Json) -> Json:
    """The config, without its arms, with the overrides laid over it."""
    file, overrides = ({key: value for key, value in layer.items() if key != "arms"} for layer in (file, overrides))
    return merge(file, unshared(file, overrides))


def arm_of(file: Json, overrides: Json, name: str) -> Json:
    """One arm's whole config. Its own keys beat an override, unless that names the arm."""
    own = (file.get("arms") or {}).get(name, {})
    aimed = (overrides.get("arms") or {}).get(name, {})
    for base in (file, overridden(file, overrides)):
        own = unshared(base, own, is_arm=True)
    general = {key: value for key, value in flatten(overridden({}, overrides)).items() if key not in flatten(own)}
    return overridden(merge(file, own), merge(nest(general), aimed))


def unshared(below: Json, above: Json, is_arm: bool = False) -> Json:
    """The upper layer, with a null for whatever in the lower one belongs to another provider or server."""
    old, new = below.get("model") or {}, above.get("model") or {}
    provider = str(old.get("provider") or "").strip().lower()
    if provider and str(new.get("provider") or provider).strip().lower() != provider:
        return merge({"model": dict.fromkeys(OF_A_PROVIDER) | no_headers(old)}, above)
    if "base_url" not in new or server_of(new) == server_of(old):
        return above
    is_vendor = provider in PROVIDERS and PROVIDERS[provider].vendor is not None
    leaves_vendor = is_vendor and (is_arm or "api_key_env" in new)
    if not old.get("base_url") and not leaves_vendor:
        return above  # the first address given, which is the one that the key and headers are for
    if is_vendor and new["base_url"] and "api_key_env" not in new:
        raise UserError("model.base_url names another server, so say which key it gets: set model.api_key_env with it.")
    return merge({"model": {"api_key_env": None} | no_headers(old)}, above)


def no_headers(model: Json) -> Json:
    """A null for each, since layers merge headers one by one."""
    headers = model.get("headers")
    if not isinstance(headers, dict):
        return {}
    return {"headers": dict.fromkeys(headers)}


def server_of(model: Json) -> tuple[str, str]:
    try:
        parts = urlsplit(str(model.get("base_url") or "").strip().lower())
    except ValueError:  # the schema will say what is wrong with it
        return "", ""
    return parts.scheme, parts.netloc
