"""Prints as JSON what ARC's own parser makes of the xRSL on standard input."""
import json
import sys

import arc

jobs = arc.JobDescriptionList()
result = arc.JobDescription.Parse(sys.stdin.buffer.read().decode(), jobs, "nordugrid:xrsl")
if not result:
    sys.exit(result.str())
application, resources = jobs[0].Application, jobs[0].Resources
print(json.dumps({
    "Arguments": list(application.Executable.Argument),
    "Environment": [f"{pair[0]}={pair[1]}" for pair in application.Environment],
    "Queue": resources.QueueName,
    "Cores": resources.SlotRequirement.SlotsPerHost,
    "MemoryMB": resources.IndividualPhysicalMemory.max * resources.SlotRequirement.SlotsPerHost,
    "WalltimeS": resources.IndividualWallTime.range.max,
}))
