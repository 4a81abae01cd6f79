"""Serves a project on loopback."""

import mimetypes
import socket
import threading
import webbrowser
from pathlib import Path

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
    app = FastAPI(openapi_url=None)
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


def serve(project: Project, listener: socket.socket, opens_browser: bool) -> None:
    """Prints the page's address, and returns only if the server fails."""
    app, origin = app_for(project), f"http://{HOST}:{listener.getsockname()[1]}"
    print(f"{origin}/{app.secret}/", flush=True)
    if opens_browser:
        ticket = f"{origin}/{app.ticket}"
        threading.Thread(target=webbrowser.open, args=[ticket], daemon=True).start()
    config = uvicorn.Config(
        app, log_level="error", lifespan="off", ws="none", proxy_headers=False, server_header=False
    )
    # In a thread of its own it leaves signals to the command. Every answer is on the disk already.
    thread = threading.Thread(target=uvicorn.Server(config).run, args=[[listener]], daemon=True)
    thread.start()
    thread.join()
