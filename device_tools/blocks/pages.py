"""One page of a workspace, plain or paged: its stacks, and the document with others in their place."""

from collections.abc import Sequence

from device_tools.blocks.workspace import Json, active_page, program_of
from device_tools.errors import ProjectError


class Page:
    """One page of a workspace. `name` is its title or id, or None for the page that is built."""

    def __init__(self, document: Json, name: str | None) -> None:
        self._document = document
        self._page = active_page(document)
        pages: list[Json] = document.get("pages", [])
        if name is not None:
            self._page = next((each for each in pages if name in (each.get("id"), each.get("title"))), None)
            if self._page is None:
                titles = ", ".join(map(_title, pages)) or "none, so leave the page out"
                raise ProjectError(f"There is no page {name}. The pages are: {titles}.")
        self.title = _title(self._page) if self._page else ""
        self.other_titles = [_title(each) for each in pages if each is not self._page]
        self.variables = program_of(self.as_built(document)).variables
        self._content: Json = document if self._page is None else self._page.get("content") or {}
        self._shared: Json = document.get("sharedModel") or {}
        self._own: list[Json] = (self._content.get("blocks") or {}).get("blocks") or []
        own_ids = {each["id"] for each in self._own if "id" in each}
        self._functions: list[Json] = self._shared.get("procedureBlocks") or []
        self._shown_functions = {
            id(each): each for each in self._functions if str(each.get("id")) not in own_ids
        }
        self.tops = [*self._own, *self._shown_functions.values()]

    def as_built(self, document: Json) -> Json:
        """With this page active."""
        if self._page is None or "id" not in self._page:
            return document
        return document | {"activePageId": self._page["id"]}

    def replaced(self, tops: Sequence[tuple[Json, Json | None]], new_variables: list[Json]) -> Json:
        """Each top block comes with the one that it was. A shared function stays shared."""
        document, content, shared = dict(self._document), dict(self._content), dict(self._shared)
        own = [state for state, was in tops if id(was) not in self._shown_functions]
        functions = [state for state, was in tops if id(was) in self._shown_functions]
        if own or self._own:
            content["blocks"] = (content.get("blocks") or {"languageVersion": 0}) | {"blocks": own}
        if self._shown_functions:
            for at, each in enumerate(self._functions):
                if id(each) not in self._shown_functions:
                    functions.insert(at, each)
            shared["procedureBlocks"] = functions
        if new_variables:
            home = content if self._page is None else shared
            home["variables"] = [*(home.get("variables") or []), *new_variables]
        if self._page is None:
            document = content
        elif content:
            page = self._page | {"content": content}
            document["pages"] = [page if each is self._page else each for each in document["pages"]]
        return document | {"sharedModel": shared} if shared else document


def _title(page: Json) -> str:
    return str(page.get("title") or page.get("id"))
