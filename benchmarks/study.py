"""Latency of votes on loopback, with many raters at once on a study of the paper's size.

The study starts with the paper's 63,315 votes. Each rater votes every two seconds and fetches
the next pair's clips, while the owner's page polls and ratings are refitted.
"""

import argparse
import asyncio
import json
import random
import secrets
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
from inputs import make_study
from measure import ROADSIGHT

from roadsight.ratings.simulation import (
    PAPER_JUDGEMENTS,
    make_crowd,
    simulate_judgements,
)
from roadsight.study.database import Database

CLIP_BYTES = 200_000
VOTE_EVERY_S = 2


class Connection:
    """A bare HTTP client: a full one would use more of the machine than the server does."""

    def __init__(self, link):
        self.url, self.streams = urlsplit(link), None

    async def request(self, path, body=None):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.url.port)
        reader, writer = self.streams
        content = json.dumps(body) if body else ""
        writer.write(
            f"{'POST' if body else 'GET'} {self.url.path}{path} HTTP/1.1\r\nHost: localhost\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
            f"{content}".encode()
        )
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        if head.split()[1] != b"200":
            raise RuntimeError(f"{path}: {head.splitlines()[0]}")
        return reply


async def rater(link, crowd, end, latencies):
    connection, token = Connection(link), secrets.token_hex(16)
    await asyncio.sleep(random.uniform(0, VOTE_EVERY_S))
    reply = await connection.request("join", {"token": token, "consent": True, "licence": True})
    due = time.perf_counter()
    while (due := due + VOTE_EVERY_S) < end:
        current, following = json.loads(reply)["offers"]
        for side in ("left", "right"):
            await connection.request(f"clips/{following[side]}")
        await asyncio.sleep(due - time.perf_counter())
        pair = np.array([[int(current["left"]), int(current["right"])]])
        choice = "left" if crowd.judge(pair, np.zeros(1, int))[0, 0] == pair[0, 0] else "right"
        vote = {"token": token, "offer": current["id"], "choice": choice, "response_s": 2}
        reply = await connection.request("vote", vote)
        # Timed from when the vote was due, so that a stalled server cannot hide the wait.
        latencies.append(time.perf_counter() - due)


async def owner(link, path, every_s, end):
    connection = Connection(link)
    while time.perf_counter() + every_s < end:
        await asyncio.sleep(every_s)
        await connection.request(path)


async def run(rater_link, owner_link, crowd, options):
    await Connection(rater_link).request("wording")
    end, latencies = time.perf_counter() + options.seconds, []
    tasks = [rater(rater_link, crowd, end, latencies) for _ in range(options.raters)]
    if not options.no_owner:
        tasks += [owner(owner_link, "progress", 3, end), owner(owner_link, "analysis", 5, end)]
    errors = list(filter(None, await asyncio.gather(*tasks, return_exceptions=True)))
    return 1000 * np.array(latencies), errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raters", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--no-owner", action="store_true", help="Leave the owner's page closed.")
    options = parser.parse_args()
    crowd = make_crowd(0)
    with tempfile.TemporaryDirectory() as scratch:
        clip = Path(scratch, "clip.mp4")
        clip.write_bytes(secrets.token_bytes(CLIP_BYTES))
        make_study(Path(scratch), simulate_judgements(crowd, PAPER_JUDGEMENTS), clip)
        command = [*ROADSIGHT, "study", "serve", scratch, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                links = [server.stdout.readline().split()[-1] for _ in range(2)]
                process = psutil.Process(server.pid)
                before = sum(process.cpu_times()[:2])
                latencies, errors = asyncio.run(run(*links, crowd, options))
                busy = (sum(process.cpu_times()[:2]) - before) / options.seconds
                memory = process.memory_info().rss / 2**20
            finally:
                server.kill()
        with Database(Path(scratch)) as database:
            stored = database.value("SELECT count(*) FROM votes") - PAPER_JUDGEMENTS
    median, slow, slowest = np.percentile(latencies, [50, 99, 100])
    print(
        f"{len(latencies)} votes acknowledged, {stored} stored, {len(errors)} errors", *errors[:3]
    )
    print(f"median {median:.1f} ms, 99% within {slow:.1f} ms, slowest {slowest:.1f} ms")
    print(f"the server used {busy:.0%} of a core and {memory:.0f} MB")


if __name__ == "__main__":
    main()
