"""Times one side of a job, by the same rule as bench/lib/timing.R."""

import resource
import sys
from statistics import median
from time import perf_counter

import peers


def peak_gb():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def time_side(setup, run, answer, budget, **data):
    scope = vars(peers) | {name: x.item() if x.size == 1 else x for name, x in data.items()}
    try:
        exec(setup, scope)
    except ModuleNotFoundError:
        return {"problem": "missing"}
    code = compile(run, "job", "eval")

    def seconds():
        scope["result"] = None
        start = perf_counter()
        scope["result"] = eval(code, scope)
        return perf_counter() - start

    first = seconds()
    memory = peak_gb()
    times = []
    while first < 2 * max(1, budget.item()) and sum(times) < budget.item() and len(times) < 200:
        times.append(seconds())
    return {"seconds": median(times or [first]), "memory": memory, "answer": eval(answer, scope)}
