#!/usr/bin/env python3
"""A state in Python, which sets one key of a JSON file.

/etc/app/settings.json:
  jsonkey.present:
    - key: workers
    - value: 4
"""
import json
import os
import shutil
import sys

DESCRIPTION = {
    "contract": 1,
    "functions": {
        "present": {
            "help": "Have a key of a JSON file hold a value.",
            "params": [
                {"name": "key", "required": True, "help": "A key of the top object."},
                {"name": "value", "type": "any", "required": True, "help": "What it is to hold."},
            ],
        },
    },
}


def present(test, name, key, value):
    exists = os.path.exists(name)
    data = {}
    if exists:
        with open(name, encoding="utf-8") as file:
            data = json.load(file)
    if key in data and data[key] == value:
        return {"result": True, "comment": f"{key} is set already"}
    changes = {key: {"old": data.get(key), "new": value}}
    if test:
        return {"result": None, "changes": changes, "comment": f"{key} would be set"}
    data[key] = value
    with open(name + ".new", "x", encoding="utf-8") as file:
        if exists:
            shutil.copymode(name, file.name)
        json.dump(data, file, indent=2)
    os.replace(name + ".new", name)
    return {"result": True, "changes": changes, "comment": f"{key} is set"}


def main(verb, function=None):
    if verb == "describe":
        return DESCRIPTION
    if verb in ("run", "test") and function == "present":
        return present(verb == "test", **json.load(sys.stdin)["args"])
    sys.exit(f"unknown request: {verb} {function}")


if __name__ == "__main__":
    json.dump(main(*sys.argv[1:]), sys.stdout)
