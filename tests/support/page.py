"""A running ``byheart ui``, and a browser."""

import http.client
import shutil
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlencode, urlsplit

from tests.support.installation import BYHEART, OUTER_ENVIRONMENT, PATIENCE

CHROMIUM = shutil.which("chromium", path=OUTER_ENVIRONMENT.get("PATH"))
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Ui:
    def __init__(self, address):
        self.address, self.host = address, urlsplit(address).netloc
        self.token = address.partition("token=")[2]

    def url(self, path, **query):
        return f"http://{self.host}{path}?{urlencode({'token': self.token} | query)}"

    def ask(self, path, form=None, headers=None, **query):
        with closing(http.client.HTTPConnection(self.host)) as connection:
            target = self.url(path, **query).removeprefix(f"http://{self.host}")
            connection.request(
                "GET" if form is None else "POST", target, form and urlencode(form), headers or {}
            )
            answer = connection.getresponse()
            answer.text = answer.read().decode()
            return answer


@contextmanager
def serving(env, byheart=BYHEART):
    with subprocess.Popen(
        [byheart, "ui", "--no-browser"], env=env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield Ui(server.stdout.readline().strip())
        finally:
            server.terminate()


@contextmanager
def browsing(**options):
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        closing(
            playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET, timeout=PATIENCE * 1000)
        ) as browser,
    ):
        page = browser.new_page(**options)
        page.set_default_timeout(PATIENCE * 1000)
        yield page
