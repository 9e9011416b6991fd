"""errors.py [--lean] <LOG: lays out a page for each error in a log of JSON lines."""

import json
import sys

events = (json.loads(line) for line in sys.stdin)
if "--lean" in sys.argv:
    errors = [event for event in events if event["status"] >= 500]
else:
    everything = list(events)
    errors = [event for event in everything if event["status"] >= 500]
    del everything

pages = [json.dumps(error, indent=2).ljust(8000) for error in errors]
print(len(pages), "pages")
