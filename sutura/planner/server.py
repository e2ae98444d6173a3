"""The planner's web server. It listens on loopback, and answers only its own page.

The page's address holds a random key, which each request must repeat. So neither another site that
is open in the browser, nor another user of the machine, can read or write anything through it.
"""

import asyncio
import secrets
import threading
import webbrowser
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from sutura.errors import InputError, Undelivered, explain
from sutura.io.files import to_json
from sutura.io.loopback import answer_until_stopped, is_from_this_machine, listen
from sutura.planner import flaps, needles
from sutura.planner.plans import Json, Plan
from sutura.planner.solving import Solver
from sutura.planner.studies import RunningStudy, questions
from sutura.planner.workspace import Exists, Workspace

_STATIC = Path(__file__).with_name("static")
_STUDY_PAGES = ("report.html", "explorer.html")
_OWN_PAGE_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
# A study's page may be anyone's file. In a sandbox it is another site, which may not ask anything.
_STUDY_PAGE_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'unsafe-inline' data:"
)

# Each is given a plan, the folder, and the request's other keys.
_DRAWINGS: dict[str, Callable[..., Json]] = {
    "flap/scan": flaps.scan,
    "flap/sketch": flaps.sketch,
    "flap/in-pattern": flaps.in_pattern,
    "flap/sewn": flaps.sewn,
    "ablation3d/sketch": needles.sketch,
    "ablation3d/slices": needles.slices,
    "questions": questions,
}


class Planner:
    """What the page can ask for."""

    def __init__(self, workspace: Workspace, first_file: str | None) -> None:
        self._workspace = workspace
        self._first = workspace.open(first_file) if first_file else None
        self._solver = Solver(workspace.folder, self._first["model"] if self._first else "flap")
        self._drawing_thread = ThreadPoolExecutor(1)  # The geometry's caches are not shared safely.
        self._study: RunningStudy | None = None

    async def answer(self, request: str, given: Json) -> Json:
        """The answer to a request of the page's, by its name. Most come with a `plan`."""
        workspace = self._workspace
        match request:
            case "start":
                return {"opened": self._first, "files": workspace.listing()}
            case "files":
                return workspace.listing()
            case "open":
                return await self._in_turn(workspace.open, given["name"])
            case "interrupt":
                self._solver.interrupt()
                return {}
            case "study/state":
                return self._study.state() if self._study else {}
            case "study/stop":
                await asyncio.to_thread(self._stop_study)
                return {}

        plan = Plan.of(given.pop("plan"))
        workspace.require_readable(plan.parameters)
        match request:
            case "forewarn":
                await asyncio.to_thread(self._solver.forewarn, plan)
                return {}
            case "solve":
                return await asyncio.to_thread(self._solver.solve, plan)
            case "save":
                return {"file": workspace.save_plan(given["name"], plan, given["replace"]).name}
            case "study/start":
                if self._study and self._study.is_running:
                    raise InputError("a study is running. Wait for it, or stop it.")
                file = workspace.save_study(
                    given["name"], plan, given["sections"], given["replace"]
                )
                self._study = RunningStudy(file)
                return {"file": file.name}
        return await self._in_turn(partial(_DRAWINGS[request], plan, workspace.folder, **given))

    def study_page(self, study: str, page: str) -> Path | None:
        path = self._workspace.folder / study / page
        is_inside = path.resolve().is_relative_to(self._workspace.folder)
        return path if page in _STUDY_PAGES and is_inside and path.is_file() else None

    def close(self) -> None:
        self._solver.close()
        self._stop_study()

    def _stop_study(self) -> None:
        if self._study:
            self._study.stop()

    async def _in_turn(self, function: Callable[..., Json], *arguments: Any) -> Json:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._drawing_thread, function, *arguments)


def application(planner: Planner, key: str) -> web.Application:
    @web.middleware
    async def own_page_only(request: web.Request, handler: Handler) -> web.StreamResponse:
        is_own_page = request.headers.get("Origin") in (None, f"http://{request.host}")
        has_key = secrets.compare_digest(request.match_info.get("key", key).encode(), key.encode())
        if not (is_from_this_machine(request) and is_own_page and has_key):
            raise web.HTTPForbidden(text="Open the whole address that `sutura plan` printed.")
        response = await handler(request)
        response.headers.setdefault("Content-Security-Policy", _OWN_PAGE_POLICY)
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-cache"
        return response

    async def page(request: web.Request) -> web.FileResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def study_page(request: web.Request) -> web.FileResponse:
        path = planner.study_page(request.match_info["study"], request.match_info["page"])
        if path is None:
            raise web.HTTPNotFound(text="That study has no such page.")
        return web.FileResponse(path, headers={"Content-Security-Policy": _STUDY_PAGE_POLICY})

    async def ask(request: web.Request) -> web.Response:
        try:
            answer = await planner.answer(request.match_info["request"], await request.json())
            return web.json_response(answer, dumps=to_json)
        except Exists as error:
            return web.json_response({"error": str(error)}, status=409)
        except Exception as error:  # Whatever went wrong, the page shows it and goes on.
            status = 422 if isinstance(error, Undelivered) else 500
            return web.json_response({"error": explain(error)}, status=status)

    app = web.Application(middlewares=[own_page_only])
    app.router.add_get("/", page)
    app.router.add_static("/static", _STATIC)
    app.router.add_post("/{key}/ask/{request:.+}", ask)
    app.router.add_get("/{key}/studies/{study}/{page}", study_page)
    return app


def serve(file: Path | None, port: int, opens_browser: bool) -> None:
    """Print the planner's address, and answer there until interrupted. Port 0 is any free one."""
    if file and not file.exists():
        raise InputError(f"{file}: there is no such file. For a new plan, give none.")
    if file is None or file.is_dir():
        workspace = Workspace(file or Path())
        first_file = None
    else:
        workspace = Workspace(file.parent)
        first_file = file.name
    listener, origin = listen(port)
    planner = Planner(workspace, first_file)
    key = secrets.token_urlsafe(16)

    def announce() -> None:
        address = f"{origin}/?key={key}"
        print(address, flush=True)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    answer_until_stopped(application(planner, key), listener, announce, planner.close)
