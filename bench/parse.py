"""The yardstick for an import: parse every line of the transcripts below a folder, and keep nothing."""

import json
import sys
from pathlib import Path

for transcript in Path(sys.argv[1]).rglob("*.jsonl"):
    with transcript.open("rb") as lines:
        for line in lines:
            try:  # noqa: SIM105 - `suppress` would slow the baseline.
                json.loads(line)
            except ValueError:
                pass  # Real transcripts have a few torn lines.
