"""A served model's address: its routes, and its part in the cache's key."""

from typing import Any, NamedTuple

from evenhand.config.schema import Model


class Address(NamedTuple):
    base: str
    query: str  # with its question mark

    @classmethod
    def of(cls, model: Model) -> "Address":
        path, mark, query = str(model.url).partition("?")
        # Azure's portal shows an address with the route on it.
        return cls(path.rstrip("/").removesuffix("/chat/completions"), mark + query)

    def route(self, name: str) -> str:
        return f"{self.base}/{name}{self.query}"

    def root_route(self, name: str) -> str:
        """llama.cpp and vLLM keep their own routes beside /v1."""
        return f"{self.base.removesuffix('/v1')}/{name}{self.query}"


def identities(model: Model) -> list[list[Any]]:
    """What names a model in the cache, and then the other spellings under which it may have answers."""
    base, query = Address.of(model)
    added = [model.extra_body, model.reasoning_tokens] if model.extra_body or model.reasoning_tokens else []
    urls = dict.fromkeys([base + query, f"{base}/{query}", model.url])
    return [[url, model.api, model.path, model.revision, *added] for url in urls]
