"""Prints as JSON what HTCondor's own parser makes of the submit file on standard input."""
import json
import sys

import classad2
import htcondor2

submit = htcondor2.Submit(sys.stdin.buffer.read().decode())


def words(key: str) -> list[str]:
    # argsToList takes the form that is in a job's ad, without the outer quotes.
    ad = classad2.ClassAd({"Raw": submit.expand(key)[1:-1].replace('""', '"')})
    ad["Words"] = classad2.ExprTree("argsToList(Raw)")
    return list(ad.eval("Words"))


classad2.ExprTree(submit.expand("requirements"))
print(json.dumps({
    "Arguments": words("arguments"),
    "Environment": words("environment"),
    "Queue": submit.expand("batch_queue"),
    "Cores": int(submit.expand("request_cpus")),
    "MemoryMB": int(submit.expand("request_memory").removesuffix(" MB")),
    "WalltimeS": int(submit.expand("allowed_execute_duration")),
}))
