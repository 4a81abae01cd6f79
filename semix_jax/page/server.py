"""Serves a project on loopback."""

import contextlib
import mimetypes
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from semix_jax.errors import UsageError
from semix_jax.page import api
from semix_jax.page.guard import Guard
from semix_jax.page.project import Project

HOST = "127.0.0.1"


def app_for(project: Project) -> Guard:
    """The app closes the project when it stops."""

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with contextlib.closing(project):
            yield

    # The environment could otherwise have each request's address, with the secret, exported.
    app = FastAPI(
        openapi_url=None,
        lifespan=lifespan,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.project = project
    app.include_router(api.router)
    mimetypes.add_type("text/javascript", ".js")  # Some systems' own tables say otherwise.
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))

    @app.exception_handler(UsageError)
    def explain(_: Request, error: UsageError) -> JSONResponse:
        return JSONResponse({"problem": str(error)}, 409)

    @app.exception_handler(RequestValidationError)
    def refuse(_: Request, error: RequestValidationError) -> JSONResponse:
        return JSONResponse({"problem": f"{error.errors()[0]['msg']}. Change it."}, 422)

    return Guard(app)


def listen(port: int) -> socket.socket:
    """Port 0 takes any that is free."""
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise UsageError(f"Port {port} is taken or not allowed. Give another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_for(app: Guard) -> uvicorn.Server:
    options: dict[str, Any] = {"ws": "none", "proxy_headers": False, "timeout_graceful_shutdown": 1}
    return uvicorn.Server(uvicorn.Config(app, log_level="error", **options))


def serve(project: Project, listener: socket.socket, opens_browser: bool) -> None:
    """Prints the page's address, and serves it until a signal comes."""
    app, origin = app_for(project), f"http://{HOST}:{listener.getsockname()[1]}"
    print(f"{origin}/{app.secret}/", flush=True)
    if opens_browser:
        ticket = f"{origin}/{app.ticket}"
        threading.Thread(target=webbrowser.open, args=[ticket], daemon=True).start()
    server_for(app).run([listener])
