"""The smallest coding agent: a plain command that takes a prompt on stdin and does what the model says."""

import json
import os
import subprocess
import sys
from http.client import HTTPConnection

model = HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
messages = [{"role": "user", "content": sys.stdin.buffer.read().decode()}]
while True:
    model.request("POST", "/v1/messages", json.dumps({"messages": messages, "tools": [{"name": "Bash"}]}))
    reply = json.load(model.getresponse())
    if "error" in reply:
        sys.exit(reply["error"]["message"])
    messages.append({"role": "assistant", "content": reply["content"]})
    for block in reply["content"]:
        if block["type"] == "text":
            print(block["text"], flush=True)
        elif block["type"] == "tool_use":
            subprocess.run(block["input"]["command"], shell=True)
            messages.append({"role": "user", "content": [{"type": "tool_result", "content": "It ran."}]})
    if reply["stop_reason"] != "tool_use":
        break
