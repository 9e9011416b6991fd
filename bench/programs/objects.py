"""Builds, indexes, serialises and drops many small records."""

import json

total = 0
for _ in range(3):
    rows = [
        {"id": i, "name": f"item-{i}", "tags": [str(i % 97), str(i % 13)], "w": i / 3}
        for i in range(120_000)
    ]
    index = {row["name"]: row for row in rows}
    rows = json.loads(json.dumps(rows[::2]))
    rows.sort(key=lambda row: row["tags"])  # type: ignore[arg-type, return-value]
    total += len(index) + len(rows)
print(total)
