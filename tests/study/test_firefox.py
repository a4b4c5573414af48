"""A rater's way through a study in Firefox.

Playwright cannot drive the distributions' builds, so this speaks Firefox's own Marionette protocol.
"""

import json
import os
import socket
import subprocess
import time

import pytest

KEYS = {"backspace": "\ue003", "left": "\ue012", "right": "\ue014", "down": "\ue015"}


class Tab:
    def __init__(self, stream):
        self._stream = stream
        self._read()
        self.send("NewSession")
        self.send("SetTimeouts", implicit=60_000)

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert not error, error["message"]
        return result.get("value")

    def find(self, xpath):
        """Wait for an element that is neither hidden nor disabled."""
        usable = "[not(ancestor-or-self::*[@hidden or @disabled or @inert])]"
        (element,) = self.send("FindElement", using="xpath", value=xpath + usable).values()
        return element

    def click(self, xpath):
        self.send("ElementClick", id=self.find(xpath))

    def press(self, key):
        strokes = [{"type": kind, "value": KEYS[key]} for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))


@pytest.fixture
def tab(firefox, tmp_path):
    (tmp_path / "user.js").write_text('user_pref("marionette.port", 0);')
    command = [firefox, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    environment = os.environ | {"HOME": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            announced, deadline = tmp_path / "MarionetteActivePort", time.monotonic() + 120
            while not (announced.exists() and (port := announced.read_text())):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            with (
                socket.create_connection(("127.0.0.1", int(port)), 120) as connection,
                connection.makefile("rwb") as stream,
            ):
                yield Tab(stream)
        finally:
            process.kill()


def test_a_rater_judges_takes_an_answer_back_and_withdraws(new_study, tab):
    study = new_study(practice_pairs=0, pairs_per_rater=2, completion_code="C0DE")

    def answer(number, *keys):
        tab.find(f"//*[@id='count'][.='Pair {number} of 2']/following::button[@id='left']")
        for key in keys:
            tab.press(key)

    with study.start(port=0) as server:
        tab.send("Navigate", url=server.links.raters + "?PROLIFIC_PID=fox&SESSION_ID=s")
        for xpath in ("//input[@type='checkbox']", "//input[@value='yes']", "//form//button"):
            tab.click(xpath)
        answer(1, "down", "left")
        answer(2, "backspace")
        answer(1, "right")
        answer(2)
        tab.click("//*[@id='left']")
        tab.find("//*[@id='code'][.='C0DE']")
        votes = study.results().votes
        assert votes[["choice", "taken_back"]].to_numpy().tolist() == [["right", 1], ["left", 0]]
        tab.send("Refresh")
        tab.click("//*[@id='withdraw']")
        tab.click("//*[@id='withdraw-yes']")
        tab.find("//h1[.='You are no longer in this study']")
        assert study.results().raters.empty
