"""Turns lines like `12.5 web-1 /cart handle>query` into profpipe's jsonl."""

import json
import os
import sys


def main() -> None:
    root: str = json.loads(os.environ["PROFPIPE_OPTIONS"])["root"]
    print(json.dumps({"type": "weight", "name": "cpu", "unit": "ms"}))
    text = sys.stdin.buffer.read().decode("utf-8-sig")
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        try:
            ms, thread, route, calls = line.split()
            weights = {"cpu": float(ms)}
        except ValueError:
            print(f"warning: left out line {number}: {line!r}", file=sys.stderr)
            continue
        stack = [root, *calls.split(">")]
        sample = {"stack": stack, "weights": weights, "thread": thread}
        print(json.dumps(sample | {"labels": {"route": route}}))


main()
