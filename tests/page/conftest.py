import contextlib
import threading

import pytest

from semix_jax.data.tables import Hints
from semix_jax.page import server
from semix_jax.page.project import Project
from semix_jax.page.vectors import Vectors
from tests.support import labelling


@pytest.fixture
def no_encoder(monkeypatch):
    """The page works before any text is read, and most tests need no more."""
    monkeypatch.setattr(Vectors, "start", lambda self: None)


@pytest.fixture
def open_project(bag_of_words, one_device):
    with contextlib.ExitStack() as stack:

        def open_project(path, encoder=bag_of_words, **hints):
            return stack.enter_context(contextlib.closing(Project(path, Hints(**hints), encoder)))

        yield open_project


@pytest.fixture
def tickets(tmp_path):
    return labelling.write_tickets(tmp_path / "tickets.csv")


@pytest.fixture
def serve(open_project):
    """Serves a project from a thread, and returns the guard and the port."""
    with contextlib.ExitStack() as stack:

        def serve(project):
            listener, app = stack.enter_context(server.listen(0)), server.app_for(project)
            running = server.server_for(app)
            (thread := threading.Thread(target=running.run, args=[[listener]])).start()
            stack.callback(thread.join)
            stack.callback(setattr, running, "should_exit", True)
            return app, listener.getsockname()[1]

        yield serve
