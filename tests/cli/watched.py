"""Run commands with every connection refused, and print what each wrote, started or reached for.

The argument is a JSON object of command lines. See test_privacy.py.
"""

import json
import os
import sys
from contextlib import redirect_stdout
from io import StringIO

REACHING = {"connect", "sendto", "sendmsg", "getaddrinfo", "gethostbyname", "gethostbyaddr"}
CHANGING = {"os.mkdir": 0, "os.rename": 1, "os.link": 1, "os.symlink": 1, "sqlite3.connect": 0}
seen = {}


def watch(event, given):
    if event.startswith("socket.") and event.removeprefix("socket.") in REACHING:
        seen["reached"].append(f"{event} {given}")
        raise OSError("Connections are stubbed out.")
    if event == "subprocess.Popen":
        seen["started"].append(str(given[1]))
    if event == "os.putenv" and given == (b"ORT_DISABLE_TELEMETRY", b"1"):
        seen["telemetry off in time"] = "onnxruntime" not in sys.modules
    if event in CHANGING or (event == "open" and given[2] & (os.O_WRONLY | os.O_RDWR)):
        path = given[CHANGING.get(event, 0)]
        if not isinstance(path, int) and not (event == "os.mkdir" and os.access(path, os.F_OK)):
            seen["written"].append(os.path.realpath(os.fsdecode(path).removeprefix("file:")))


async def stop_once_started(server):
    print("started" if server.started else "")


if __name__ == "__main__":
    import uvicorn

    uvicorn.Server.main_loop = stop_once_started
    sys.addaudithook(watch)
    results = {}
    for name, line in json.loads(sys.argv[1]).items():
        seen = results[name] = {"written": [], "started": [], "reached": []}
        from nextpour.cli.main import run

        with redirect_stdout(StringIO()) as output:
            seen["status"] = run(line.split())
        seen |= {"output": output.getvalue(), "mocks": "unittest.mock" in sys.modules}
    print(json.dumps(results))
