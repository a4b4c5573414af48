"""What the server promises, checked against a real process."""

import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest


@pytest.fixture(scope="module")
def server(new_study, start_server):
    with start_server(new_study(practice_pairs=0)) as running:
        yield running


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False, timeout=30) as opened:
        yield opened


@pytest.fixture
def rater(server, client, make_rater, request):
    return make_rater(client, server.raters, name=request.node.name).join()


def stored(server, rater):
    votes = server.study.results().votes
    return votes[votes["rater"] == rater.details["name"]]


def test_acknowledged_votes_survive_a_kill(server, client, make_rater):
    raters = [make_rater(client, server.raters, name=f"killed {n}").join() for n in range(6)]
    acknowledged, under_way = [], threading.Event()

    def vote_until_it_dies(rater):
        try:
            while rater.state["stage"] == "judging":
                position = rater.state["offers"][0]["position"]
                rater.vote().raise_for_status()
                acknowledged.append((rater.details["name"], position + 1))
                if len(acknowledged) >= 40:
                    under_way.set()
        except httpx.TransportError:
            pass

    with ThreadPoolExecutor(len(raters)) as pool:
        work = pool.map(vote_until_it_dies, raters)
        assert under_way.wait(60)
        server.kill()
        list(work)
    server.start()
    votes = server.study.results().votes
    assert set(acknowledged) <= set(zip(votes["rater"], votes["position"], strict=True))
    # The votes that got no reply are sent again, and each still counts once.
    for rater in raters:
        while rater.state["stage"] == "judging":
            rater.vote().raise_for_status()
    votes = server.study.results().votes
    assert votes["rater"].str.startswith("killed").sum() == 6 * 28


def test_a_retried_vote_counts_once(server, rater):
    offer = rater.state["offers"][0]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: rater.vote(offer), range(4)))
    replies.append(rater.vote(offer, "right"))
    assert [reply.json() for reply in replies] == [replies[0].json()] * 5
    assert stored(server, rater)["choice"].tolist() == ["left"]


def test_a_retried_join_makes_one_rater(server, client, make_rater):
    before = server.study.progress().raters
    rater = make_rater(client, server.raters).join()
    first = rater.state
    assert rater.join().state == first
    assert server.study.progress().raters == before + 1


def test_a_pair_that_was_never_offered_is_refused(server, client, rater, make_rater):
    other = make_rater(client, server.raters).join()
    assert rater.vote(other.state["offers"][0]).status_code == 403
    assert rater.vote({"id": 10**9}).status_code == 403
    stranger = make_rater(client, server.raters)
    assert stranger.vote(rater.state["offers"][0]).status_code == 403
    assert stored(server, rater).empty


@pytest.mark.parametrize("unsent_bytes", [0, 10])
def test_a_dropped_connection_loses_nothing(server, rater, unsent_bytes):
    body = json.dumps(rater.ballot()).encode()
    head = (
        f"POST {httpx.URL(server.raters).path}vote HTTP/1.1\r\nHost: localhost\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(head.encode() + body[: len(body) - unsent_bytes])
    assert rater.vote().is_success
    assert len(stored(server, rater)) == 1


def test_each_link_opens_only_its_own_pages(server, client):
    assert server.raters.startswith("http://127.0.0.1:")
    assert client.get(server.raters).is_success and client.get(server.owner).is_success
    root = f"http://127.0.0.1:{server.port}/"
    as_owner = server.raters.replace("/study/", "/owner/")
    closed = [
        root,
        root + "docs",
        root + "openapi.json",
        root + "study/é/",
        root + "study/0/wording",
    ]
    closed += [as_owner + path for path in ("", "progress", "analysis", "export/votes.csv")]
    closed += [server.raters + "analysis", server.raters + "export/votes.csv"]
    assert {client.get(url).status_code for url in closed} == {404}
    exclusion = {"rater": "killed 0", "excluded": True}
    assert client.post(as_owner + "exclusion", json=exclusion).status_code == 404


def test_only_the_clips_can_be_fetched(server, client, rater):
    clip = client.get(f"{server.raters}clips/{rater.state['offers'][0]['left']}")
    assert clip.content in {path.read_bytes() for path in server.study.folder.glob("clips/*.mp4")}
    for name in (
        "clip0.mp4",
        "clips.csv",
        "..%2Fstudy.sqlite",
        "%2E%2E%2Fstudy.toml",
        "..%2Fapp.py",
    ):
        for place in ("clips", "static"):
            assert client.get(f"{server.raters}{place}/{name}").status_code == 404


def test_bad_and_large_bodies_are_refused(server, client, rater):
    url, headers = server.raters + "vote", {"Content-Type": "application/json"}
    assert client.post(url, content=b" " * 5000, headers=headers).status_code == 413
    assert client.post(url, content=iter([b"{}"]), headers=headers).status_code == 411
    changes = [{"choice": "both"}, {"response_s": float("nan")}, {"offer": 2**70}]
    for change in [*changes, {"token": "\ud800"}]:
        body = json.dumps(rater.ballot() | change)
        assert client.post(url, content=body, headers=headers).status_code == 422
    assert stored(server, rater).empty


def test_a_flood_from_one_rater_is_slowed(server, client, rater, make_rater):
    offer = rater.state["offers"][0]
    assert any(rater.vote(offer).status_code == 429 for _ in range(3000))
    assert make_rater(client, server.raters).join().vote().is_success
    time.sleep(0.2)
    assert rater.vote().is_success


def test_a_busy_port_is_one_clear_line(server, run_cli):
    result = run_cli("study", "serve", server.study.folder, "--port", server.port)
    assert result.returncode == 1 and "already in use" in result.stderr
